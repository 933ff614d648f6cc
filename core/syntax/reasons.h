#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/refusal.h"

// Why text is refused.
namespace rulecov {
namespace reason {

inline constexpr Reason kSyntaxError{"SYNTAX_ERROR"};
inline constexpr Reason kUnsupportedProlog{"UNSUPPORTED_PROLOG"};
inline constexpr Reason kTextLimit{"TEXT_LIMIT"};

}  // namespace reason

// Returns an error reading "file:line: cause", or only the cause if `file` is empty.
absl::Status RefuseAt(const Reason& reason, std::string_view file, uint64_t line,
                      std::string_view cause);

}  // namespace rulecov
