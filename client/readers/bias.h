#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/readers/text_file.h"
#include "core/rule/search_space.h"

namespace rulecov {

// What one of Popper's bias files declares.
struct Bias {
  SearchSpace space;
  // The statements that restrict or widen Popper's search but not ours, as "file:line: text".
  std::vector<std::string> not_applied;
};

// Errors read "file:line: cause".
absl::StatusOr<Bias> ReadBias(const std::filesystem::path& path);

namespace readers {

absl::StatusOr<Bias> ParseBias(const TextFile& file);

}  // namespace readers
}  // namespace rulecov
