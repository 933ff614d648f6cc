#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace rulecov {

// The bearer tokens that a server accepts. With none, it accepts every caller.
class TokenSet {
 public:
  TokenSet() = default;
  explicit TokenSet(const std::vector<std::string>& tokens);

  // Checks the value of an "authorization" header, in a time that tells nothing of the tokens.
  absl::Status Check(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  static Digest DigestOf(std::string_view token);

  std::vector<Digest> digests_;
};

}  // namespace rulecov
