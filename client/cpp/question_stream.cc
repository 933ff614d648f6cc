#include "client/cpp/question_stream.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "client/cpp/dataset_call.h"
#include "client/cpp/retry.h"
#include "client/cpp/upload_parts.h"
#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

absl::Time TimeLimitEnd(const v1::AskRequest& request) {
  if (request.time_limit_micros() == 0) return absl::InfiniteFuture();
  const uint64_t micros = std::min<uint64_t>(request.time_limit_micros(), INT64_MAX);
  return absl::Now() + absl::Microseconds(static_cast<int64_t>(micros));
}

v1::AskResponse AllUnfinished(const v1::AskRequest& request) {
  v1::AskResponse response;
  while (response.answers_size() < request.questions_size()) {
    response.add_answers()->mutable_unfinished();
  }
  return response;
}

}  // namespace

absl::StatusOr<v1::AskResponse> QuestionStream::Ask(const v1::AskRequest& request) {
  const absl::Time time_limit_end = TimeLimitEnd(request);
  Retry retry(client_.transport(), client_.retry_options().retry_for, absl::InfiniteFuture(), stop_,
              time_limit_end);
  v1::AskResponse response;
  absl::Status status;
  do {
    status =
        call_ == nullptr ? Open(request, time_limit_end, response) : Exchange(request, response);
    if (status.ok() && response.answers_size() != request.questions_size()) {
      status = absl::DataLossError("the server's answers do not match the questions");
    }
    if (!status.ok()) call_.reset();
  } while (retry.WaitAfter(status));
  if (retry.out_of_time()) return AllUnfinished(request);
  RULECOV_RETURN_IF_ERROR(status);
  return response;
}

absl::Status QuestionStream::Open(const v1::AskRequest& request, absl::Time time_limit_end,
                                  v1::AskResponse& response) {
  v1::AskRequest message = request;
  SetTimeLimit(time_limit_end, message);
  message.set_dataset_id(dataset_.id);
  message.set_can_upload(dataset_.source != nullptr);
  for (const auto& [alias, name] : aliases_) (*message.mutable_aliases())[alias] = name;
  call_ = client_.transport().Open(method::kAsk, stop_);
  if (call_ == nullptr) {
    return CallOnDataset<v1::AskResponse>(client_.transport(), method::kAsk, dataset_, message,
                                          absl::InfiniteFuture(), stop_,
                                          [&](v1::AskResponse& answers) {
                                            response.Swap(&answers);
                                            return absl::OkStatus();
                                          });
  }
  RULECOV_RETURN_IF_ERROR(Exchange(message, response));
  if (!response.dataset_needed() || dataset_.source == nullptr) return absl::OkStatus();

  RULECOV_ASSIGN_OR_RETURN(UploadParts parts,
                           UploadParts::Of(*dataset_.source, dataset_.parts.get()));
  message.Clear();
  do {
    parts.Next(*message.mutable_upload());
  } while (call_->Write(message) && !message.upload().has_end());
  return Receive(response);
}

absl::Status QuestionStream::Exchange(const v1::AskRequest& request, v1::AskResponse& response) {
  call_->Write(request);  // If that fails, reading tells why.
  return Receive(response);
}

absl::Status QuestionStream::Receive(v1::AskResponse& response) {
  if (call_->Read(response)) return absl::OkStatus();
  RULECOV_RETURN_IF_ERROR(call_->Finish());
  return absl::UnavailableError("the server ended the stream");
}

}  // namespace rulecov
