#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "client/cpp/client.h"
#include "rulecov/v1/ask.pb.h"

namespace rulecov {

// Asks a few small questions a round trip; ask.proto explains them. It opens with the first, and
// again after a refusal or a lost server. In process, each round trip is a call of its own, on the
// calling thread. One thread at a time may use it.
class QuestionStream {
 public:
  // `client` must outlive it. `aliases` names relations, as {"neg_fact", "neg(f)"}. A request on
  // `stop` cancels the questions in flight and all later ones.
  QuestionStream(const Client& client, DatasetHandle dataset,
                 std::map<std::string, std::string> aliases = {}, std::stop_token stop = {})
      : client_(client),
        dataset_(std::move(dataset)),
        aliases_(std::move(aliases)),
        stop_(std::move(stop)) {}

  // `request` needs only patterns and questions. The response has one answer for each of those.
  // Its time limit counts from this call, and holds while the server is busy.
  absl::StatusOr<v1::AskResponse> Ask(const v1::AskRequest& request);

 private:
  absl::Status Open(const v1::AskRequest& request, absl::Time time_limit_end,
                    v1::AskResponse& response);
  absl::Status Exchange(const v1::AskRequest& request, v1::AskResponse& response);
  absl::Status Receive(v1::AskResponse& response);

  const Client& client_;
  const DatasetHandle dataset_;
  const std::map<std::string, std::string> aliases_;
  const std::stop_token stop_;
  std::unique_ptr<OpenCall> call_;
};

}  // namespace rulecov
