#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rulecov::syntax {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr char kNotUtf8[] = "this is not UTF-8 text; save the file as UTF-8";

// The part that a character can play in a Prolog name.
enum class Letter : uint8_t { kLower, kUpper, kContinuing, kSpace, kOther, kInvalid };

struct Character {
  int32_t code = 0;
  uint32_t size = 1;  // In bytes.
  Letter letter = Letter::kInvalid;
};

// Decodes the start of a text that is not empty.
Character FirstCharacter(std::string_view text);

// Returns false for a code that is no Unicode character.
bool AppendCharacter(uint64_t code, std::string& text);

// The length of the longest prefix that is UTF-8.
size_t Utf8Prefix(std::string_view text);

// The length of the prefix made of letters, digits and underscores.
size_t WordPrefix(std::string_view text);

// LF, CRLF and a lone CR each count as one.
uint64_t CountLineBreaks(std::string_view text);

// Makes a user's text safe for a terminal and for one line, with Prolog's escapes.
void AppendEscapingControls(std::string_view text, std::string& out);

// The start of a user's text, in backquotes, for a message.
std::string Excerpt(std::string_view text);

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

constexpr bool IsSymbolCharacter(char c) {
  return std::string_view("+-*/\\^<>=~:.?@#&$").contains(c);
}

}  // namespace rulecov::syntax
