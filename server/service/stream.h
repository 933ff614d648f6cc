#pragma once

#include <google/protobuf/message.h>

#include <atomic>

#include "absl/status/statusor.h"
#include "core/base/memory_budget.h"

namespace rulecov {

// The messages of one call, whether they cross a network or not.
class Stream {
 public:
  virtual ~Stream() = default;

  // Whether the caller has shown the credentials that the server asks for.
  virtual absl::Status Authenticate() = 0;

  // Returns false when the client has sent its last message. Resizes `memory` to cover the message
  // before it is parsed. With `may_idle`, the client may take any time to send it.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                                    bool may_idle) = 0;

  // Blocks while the client is not reading, and leaves `message` in any state. Nothing may be
  // written after the `last` message.
  virtual absl::Status Write(google::protobuf::Message& message, bool last) = 0;

  // Set from another thread once nobody waits for the answer.
  std::atomic<bool> cancelled = false;

 protected:
  static absl::Status Gone() { return absl::CancelledError("the call was cancelled"); }
};

}  // namespace rulecov
