#include "server/net/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "absl/strings/match.h"
#include "proto/wire/protocol.h"

namespace rulecov {

TokenSet::TokenSet(const std::vector<std::string>& tokens) {
  for (const std::string& token : tokens) digests_.push_back(DigestOf(token));
}

absl::Status TokenSet::Check(std::string_view authorization) const {
  if (digests_.empty()) return absl::OkStatus();
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()}, kScheme)) {
    return Refuse(reason::kBadToken, "the server needs a bearer token");
  }
  const Digest given = DigestOf(authorization.substr(kScheme.size()));
  bool known = false;
  for (const Digest& digest : digests_) {
    known |= CRYPTO_memcmp(digest.data(), given.data(), given.size()) == 0;
  }
  return known ? absl::OkStatus() : Refuse(reason::kBadToken, "the bearer token is not accepted");
}

TokenSet::Digest TokenSet::DigestOf(std::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

}  // namespace rulecov
