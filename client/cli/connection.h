#pragma once

#include <string>

#include "client/cpp/client.h"
#include "server/service/options.h"

namespace rulecov {

// Where a command sends its calls.
struct ConnectionFlags {
  ChannelOptions channel;  // With no address, the service runs in this process.
  std::string token_file;
  RetryOptions retry;
  ServiceOptions service;
};

absl::StatusOr<Client> Connect(const ConnectionFlags& flags);

}  // namespace rulecov
