#include "client/cli/connection.h"

#include "client/local/local_transport.h"
#include "core/base/status_macros.h"
#include "proto/wire/endpoint.h"

namespace rulecov {

absl::StatusOr<Client> Connect(const ConnectionFlags& flags) {
  if (flags.channel.address.empty()) {
    RULECOV_ASSIGN_OR_RETURN(auto transport, MakeLocalTransport(flags.service));
    // No other client holds anything that waiting could free.
    return Client::Connect(std::move(transport), {absl::ZeroDuration(), absl::ZeroDuration()});
  }
  ChannelOptions channel = flags.channel;
  if (!flags.token_file.empty()) {
    RULECOV_ASSIGN_OR_RETURN(const auto tokens, ReadTokens(flags.token_file));
    channel.token = tokens.front();
  }
  return Client::Connect(channel, flags.retry);
}

}  // namespace rulecov
