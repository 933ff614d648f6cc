#include <algorithm>

#include "server/rpc/handlers.h"
#include "server/upload/datasets.h"

namespace rulecov {

absl::Status HandleUploadDataset(Call& call) {
  v1::UploadPart part;
  const auto read_part = [&]() -> absl::StatusOr<const v1::UploadPart*> {
    RULECOV_RETURN_IF_ERROR(call.Read(part));
    return &part;
  };
  RULECOV_ASSIGN_OR_RETURN(const Catalog::Lease lease, ReceiveDataset(call, read_part));
  return WriteDescription(call, *lease->dataset);
}

absl::Status HandleGetDataset(Call& call) {
  v1::GetDatasetRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  const Catalog::Lease lease = call.service().catalog().Find(request.id());
  if (lease == nullptr) return RefuseUnknownDataset();
  return WriteDescription(call, *lease->dataset);
}

absl::Status HandleListDatasets(Call& call) {
  v1::ListDatasetsRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  const size_t page_size = request.page_size() == 0 ? 100 : std::min(request.page_size(), 1000U);
  // A summary as a message, and encoded.
  constexpr size_t kBytesPerSummary = 384;
  Reservation memory(call.memory(), MemoryUse::kReplies);
  RULECOV_RETURN_IF_ERROR(memory.Grow(page_size * kBytesPerSummary));
  v1::ListDatasetsResponse response;
  for (const auto& lease : call.service().catalog().List(request.page_token(), page_size + 1)) {
    if (std::cmp_less(response.datasets_size(), page_size)) {
      *response.add_datasets() = Summarize(*lease->dataset);
    } else {
      response.set_next_page_token(response.datasets().rbegin()->id());
    }
  }
  return call.WriteLast(response);
}

absl::Status HandleDeleteDataset(Call& call) {
  v1::DeleteDatasetRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  if (!call.service().catalog().Delete(request.id())) return RefuseUnknownDataset();
  v1::DeleteDatasetResponse response;
  return call.WriteLast(response);
}

}  // namespace rulecov
