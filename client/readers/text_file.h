#pragma once

#include <cstdint>
#include <filesystem>
#include <generator>
#include <string>
#include <string_view>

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

struct Line {
  std::string_view text;  // Without its LF, CRLF or CR.
  uint64_t number = 0;    // From 1.
};

// The lines that are not blank. `text` must outlive them.
std::generator<Line> Lines(std::string_view text);

// Without the spaces and tabs at both ends.
std::string_view Trimmed(std::string_view text);

}  // namespace readers
}  // namespace rulecov
