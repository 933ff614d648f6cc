#include "core/syntax/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace rulecov::syntax {
namespace {

Letter LetterOf(int32_t code) {
  if (code == '_') return Letter::kUpper;
  if (code == 0xFEFF) return Letter::kSpace;  // Joined files keep their byte-order marks.
  switch (utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_LU:
      return Letter::kUpper;
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
      return Letter::kLower;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ND:
      return Letter::kContinuing;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return Letter::kSpace;
    default:
      return Letter::kOther;
  }
}

bool IsAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }

}  // namespace

Character FirstCharacter(std::string_view text) {
  int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (size <= 0) return {.code = static_cast<unsigned char>(text.front())};
  return {code, static_cast<uint32_t>(size), LetterOf(code)};
}

bool AppendCharacter(uint64_t code, std::string& text) {
  if (code > 0x10FFFF || !utf8proc_codepoint_valid(static_cast<int32_t>(code))) return false;
  std::array<uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<int32_t>(code), bytes.data());
  text.append(bytes.begin(), bytes.begin() + size);
  return true;
}

size_t Utf8Prefix(std::string_view text) {
  size_t size = 0;
  while (size < text.size()) {
    if (IsAscii(text[size])) {
      ++size;
      continue;
    }
    const Character next = FirstCharacter(text.substr(size));
    if (next.letter == Letter::kInvalid) break;
    size += next.size;
  }
  return size;
}

size_t WordPrefix(std::string_view text) {
  size_t size = 0;
  while (size < text.size()) {
    const char c = text[size];
    if (absl::ascii_isalnum(c) || c == '_') {
      ++size;
      continue;
    }
    if (IsAscii(c)) break;
    const Character next = FirstCharacter(text.substr(size));
    if (next.letter > Letter::kContinuing) break;
    size += next.size;
  }
  return size;
}

uint64_t CountLineBreaks(std::string_view text) {
  uint64_t breaks = 0;
  char previous = 0;
  for (const char c : text) {
    breaks += c == '\r' || (c == '\n' && previous != '\r');
    previous = c;
  }
  return breaks;
}

void AppendEscapingControls(std::string_view text, std::string& out) {
  while (!text.empty()) {
    if (absl::ascii_isprint(text.front())) {
      out += text.front();
      text.remove_prefix(1);
      continue;
    }
    const Character next = FirstCharacter(text);
    if (next.code == '\n') {
      out += "\\n";
    } else if (next.code == '\t') {
      out += "\\t";
    } else if (next.code < 0xA0 || next.letter == Letter::kInvalid) {
      absl::StrAppendFormat(&out, "\\x%X\\", next.code);
    } else {
      out += text.substr(0, next.size);
    }
    text.remove_prefix(next.size);
  }
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kBytesShown = 60;
  size_t size = 0;
  while (size < std::min(text.size(), kBytesShown)) size += FirstCharacter(text.substr(size)).size;
  std::string excerpt = "`";
  AppendEscapingControls(text.substr(0, size), excerpt);
  return excerpt + (size < text.size() ? "...`" : "`");
}

}  // namespace rulecov::syntax
