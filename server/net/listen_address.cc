#include "server/net/listen_address.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "absl/strings/strip.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

absl::Status CheckSocketIsFree(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(address.sun_path)) {
    return absl::InvalidArgumentError("the path of a Unix socket has 1 to 107 bytes");
  }
  path.copy(address.sun_path, path.size());
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const bool taken = connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0;
  close(probe);
  if (taken) return absl::AlreadyExistsError("another server listens on " + path);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ListenAddress> ListenAddress::Parse(const std::string& text) {
  ListenAddress address;
  if (absl::string_view path = text; absl::ConsumePrefix(&path, "unix:")) {
    RULECOV_RETURN_IF_ERROR(CheckSocketIsFree(std::string(absl::StripPrefix(path, "//"))));
    address.unix_target_ = text;
  } else {
    RULECOV_ASSIGN_OR_RETURN(const std::vector<Endpoint> endpoints, Resolve(text));
    address.tcp_ = endpoints.front();
  }
  return address;
}

void ListenAddress::SetBoundPort(int port) {
  if (tcp_) tcp_->port = port;
}

}  // namespace rulecov
