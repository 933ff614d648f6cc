#include "proto/wire/endpoint.h"

#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"

namespace rulecov {

std::string Endpoint::ToString() const {
  return ipv6 ? absl::StrCat("[", ip, "]:", port) : absl::StrCat(ip, ":", port);
}

absl::StatusOr<std::vector<Endpoint>> Resolve(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port < 0 || port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat("'", address, "' is not HOST:PORT"));
  }
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.empty() ? nullptr : host.c_str(), "0", &hints, &found)) {
    return absl::UnavailableError(absl::StrCat("cannot resolve ", host, ": ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    const std::string ip = text.data();
    if (std::ranges::contains(endpoints, ip, &Endpoint::ip)) continue;
    endpoints.push_back(
        {ip, port, found->ai_family == AF_INET6, ip.starts_with("127.") || ip == "::1"});
  }
  if (!std::ranges::all_of(endpoints, &Endpoint::ipv6)) {
    std::erase_if(endpoints, [](const Endpoint& endpoint) { return endpoint.ipv6; });
  }
  return endpoints;
}

absl::StatusOr<std::string> ReadCredentialFile(const std::string& path) {
  if (path.empty()) return std::string();
  const std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  std::ostringstream text;
  if (!(text << file.rdbuf())) return absl::InvalidArgumentError(path + ": the file is empty");
  return text.str();
}

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path) {
  RULECOV_ASSIGN_OR_RETURN(const std::string text, ReadCredentialFile(path));
  std::vector<std::string> tokens;
  int number = 0;
  const std::string lines = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  for (auto line : absl::StrSplit(absl::StripPrefix(lines, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (!std::ranges::all_of(line, absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, ":", number, ": a token is printable ASCII without spaces"));
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty()) return absl::InvalidArgumentError(path + ": the file holds no token");
  return tokens;
}

}  // namespace rulecov
