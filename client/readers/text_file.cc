#include "client/readers/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/syntax/characters.h"
#include "core/syntax/reasons.h"

namespace rulecov::readers {
namespace {

std::string PrintableName(const std::filesystem::path& path) {
  std::string name;
  syntax::AppendEscapingControls(path.native(), name);
  return name;
}

}  // namespace

absl::StatusOr<TextFile> LoadText(const std::filesystem::path& path) {
  TextFile file{.name = PrintableName(path)};
  std::error_code unsized;
  if (const auto size = std::filesystem::file_size(path, unsized); !unsized) {
    file.text.reserve(size);
  }
  std::ifstream stream(path, std::ios::binary);
  std::array<char, 1 << 16> block;
  while (stream.read(block.data(), block.size()).gcount() > 0) {
    const std::string_view read(block.data(), stream.gcount());
    if (read.contains('\0')) {
      return RefusePath(
          path, "this file holds NUL bytes, as binary and UTF-16 files do; save it as UTF-8 text");
    }
    file.text += read;
  }
  if (stream.bad() || !stream.eof()) {
    return RefusePath(path, std::generic_category().message(errno));
  }
  if (file.text.starts_with(syntax::kByteOrderMark)) {
    file.text.erase(0, syntax::kByteOrderMark.size());
  }
  return file;
}

absl::Status RefusePath(const std::filesystem::path& path, std::string_view cause) {
  return Refuse(reason::kUnreadableFile, PrintableName(path).append(": ").append(cause));
}

absl::Status RefuseLine(const TextFile& file, uint64_t line, std::string_view cause) {
  return RefuseAt(reason::kMalformedFile, file.name, line, cause);
}

absl::Status CheckUtf8(const TextFile& file) {
  const std::string_view valid(file.text.data(), syntax::Utf8Prefix(file.text));
  if (valid.size() == file.text.size()) return absl::OkStatus();
  return RefuseLine(file, 1 + syntax::CountLineBreaks(valid), syntax::kNotUtf8);
}

std::generator<Line> Lines(std::string_view text) {
  std::string_view rest = text;
  for (uint64_t number = 1; !rest.empty(); ++number) {
    std::string_view line(
        rest.begin(), std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : !rest.empty());
    // Joined files keep their byte-order marks.
    if (line.starts_with(syntax::kByteOrderMark)) line.remove_prefix(syntax::kByteOrderMark.size());
    if (!Trimmed(line).empty()) co_yield Line{line, number};
  }
}

std::string_view Trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace rulecov::readers
