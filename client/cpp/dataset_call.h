#pragma once

#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "client/cpp/client.h"
#include "client/cpp/upload_parts.h"
#include "core/base/status_macros.h"

namespace rulecov {

inline absl::Status BrokenResults() {
  return absl::DataLossError("the server's results do not match the request");
}

// Sets a request's time limit to what is left until `end`.
template <typename Request>
void SetTimeLimit(absl::Time end, Request& request) {
  if (end == absl::InfiniteFuture()) return;
  request.set_time_limit_micros(std::max<int64_t>(1, absl::ToInt64Microseconds(end - absl::Now())));
}

// Makes one call with a request that names `dataset`, and sends the dataset on it if the server
// asks. Every other response goes to `on_results`. It leaves `request` in any state.
template <typename Response, typename Request>
absl::Status CallOnDataset(Transport& transport, const char* method, const DatasetHandle& dataset,
                           Request& request, absl::Time deadline, const std::stop_token& stop,
                           absl::FunctionRef<absl::Status(Response&)> on_results) {
  bool requested = false;
  std::optional<UploadParts> upload;
  Response response;
  const auto next_request = [&]() -> Outgoing {
    if (!std::exchange(requested, true)) return {&request, dataset.source == nullptr};
    request = {};
    if (!upload) return {};
    upload->Next(*request.mutable_upload());
    return {&request, request.upload().has_end()};
  };
  const auto on_response = [&]() -> absl::Status {
    if (!response.dataset_needed()) return on_results(response);
    if (dataset.source == nullptr) return BrokenResults();
    RULECOV_ASSIGN_OR_RETURN(upload, UploadParts::Of(*dataset.source, dataset.parts.get()));
    return absl::OkStatus();
  };
  return transport.Run({method, next_request, response, on_response, deadline, stop});
}

}  // namespace rulecov
