#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

// What server and client both need to open a connection.
namespace rulecov {

// A numeric TCP address.
struct Endpoint {
  std::string ip;
  int port = 0;
  bool ipv6 = false;
  bool loopback = false;

  std::string ToString() const;
};

// Resolves "host:port" or "[ipv6]:port" to at least one endpoint, all of one family: IPv4 if the
// host has both. An empty host is every interface. A lookup that fails is UNAVAILABLE.
absl::StatusOr<std::vector<Endpoint>> Resolve(const std::string& address);

// Reads a certificate, a key or tokens. An empty path gives empty text.
absl::StatusOr<std::string> ReadCredentialFile(const std::string& path);

// Reads one bearer token a line, and refuses a file with none. Errors never quote the file.
absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path);

}  // namespace rulecov
