#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "proto/wire/endpoint.h"

namespace rulecov {

// Where to listen, resolved once, so that the address that is checked is the one that is bound.
class ListenAddress {
 public:
  // Refuses a Unix socket that a server answers on, which gRPC would silently take over.
  static absl::StatusOr<ListenAddress> Parse(const std::string& text);

  bool is_tcp() const { return tcp_.has_value(); }
  // Whether only this machine can connect.
  bool is_local() const { return !tcp_ || tcp_->loopback; }

  void SetBoundPort(int port);
  std::string ToString() const { return tcp_ ? tcp_->ToString() : unix_target_; }

 private:
  std::optional<Endpoint> tcp_;
  std::string unix_target_;
};

}  // namespace rulecov
