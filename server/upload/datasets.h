#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"
#include "rulecov/v1/data.pb.h"
#include "server/service/call.h"

// What the RPCs that store or name a dataset share.
namespace rulecov {

// Reads parts up to the end marker, indexes them and puts the dataset in the catalog. After an
// error nothing is left behind.
absl::StatusOr<Catalog::Lease> ReceiveDataset(
    Call& call, absl::FunctionRef<absl::StatusOr<const v1::UploadPart*>()> read_part);

absl::Status RefuseUnknownDataset();

v1::Dataset Summarize(const Dataset& dataset);

// Sends the summary, with every relation and example set, as the call's last message.
absl::Status WriteDescription(Call& call, const Dataset& dataset);

// Finds the dataset that a request names, once per call. If it is missing and the request allows,
// asks the client for it on the same call, as ScoreRequest.can_upload describes.
template <typename Response, typename Request>
absl::StatusOr<Catalog::Lease> LeaseDataset(Call& call, const Request& request) {
  const auto hold = [&](const Catalog::Lease& lease) {
    call.memory().held += lease->memory.bytes();
    return lease;
  };
  if (auto lease = call.service().catalog().Find(request.dataset_id())) return hold(lease);
  if (!request.can_upload()) return RefuseUnknownDataset();
  Response ask;
  ask.set_dataset_needed(true);
  RULECOV_RETURN_IF_ERROR(call.Write(ask));

  Request next;
  Reservation next_memory(call.memory(), MemoryUse::kUploads);
  const auto read_part = [&]() -> absl::StatusOr<const v1::UploadPart*> {
    RULECOV_RETURN_IF_ERROR(call.Read(next, next_memory));
    return &next.upload();
  };
  RULECOV_ASSIGN_OR_RETURN(Catalog::Lease lease, ReceiveDataset(call, read_part));
  if (lease->dataset->id() == request.dataset_id()) return hold(lease);
  return Refuse(reason::kDatasetMismatch, "the uploaded dataset is not the one that was named");
}

}  // namespace rulecov
