#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/refusal.h"

namespace rulecov {
namespace reason {

inline constexpr Reason kUnreadableFile{"UNREADABLE_FILE"};
inline constexpr Reason kMalformedFile{"MALFORMED_FILE"};

}  // namespace reason

namespace readers {

struct TextFile {
  std::string name;  // Safe to print.
  std::string text;  // Without a byte-order mark.
};

// Reads pipes too.
absl::StatusOr<TextFile> LoadText(const std::filesystem::path& path);

// Returns an error reading "path: cause".
absl::Status RefusePath(const std::filesystem::path& path, std::string_view cause);

// Returns an error reading "file:line: cause".
absl::Status RefuseLine(const TextFile& file, uint64_t line, std::string_view cause);

absl::Status CheckUtf8(const TextFile& file);

// Visits the lines that are not blank, without their LF, CRLF or CR, until one fails.
absl::Status ForEachLine(const TextFile& file,
                         absl::FunctionRef<absl::Status(std::string_view, uint64_t)> visit);

// Without the spaces and tabs at both ends.
std::string_view Trimmed(std::string_view text);

}  // namespace readers
}  // namespace rulecov
