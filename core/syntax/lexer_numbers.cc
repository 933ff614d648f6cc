#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/syntax/characters.h"
#include "core/syntax/lexer.h"

namespace rulecov::syntax {
namespace {

// Changing the radix takes quadratic time.
constexpr size_t kMaxRadixDigits = 1024;

// The fewest digits that read back as `number`, laid out as SWI-Prolog writes them.
std::string FloatSpelling(double number) {
  const bool plain = number == 0 || (number >= 1e-4 && number < 1e15);
  std::array<char, 64> buffer{};
  char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), number,
                            plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  std::string text(buffer.data(), end);
  const size_t exponent = std::min(text.find('e'), text.size());
  if (!plain && text[exponent + 2] == '0') text.erase(exponent + 2, 1);
  if (!text.contains('.')) text.insert(exponent, ".0");
  return text;
}

// Ignores the characters that separate digit groups.
std::string DecimalSpelling(std::string_view written, uint32_t radix) {
  std::string decimal;
  for (const char c : written) {
    uint32_t carry = DigitValue(c);
    if (carry >= radix) continue;
    if (radix == 10) {
      if (carry != 0 || !decimal.empty()) decimal += c;
      continue;
    }
    for (auto digit = decimal.rbegin(); digit != decimal.rend(); ++digit) {
      carry += DigitValue(*digit) * radix;
      *digit = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    if (carry != 0) decimal.insert(0, std::to_string(carry));
  }
  return decimal;
}

}  // namespace

void Lexer::ReadNumber() {
  if (Peek() == '0') {
    const char mark = Peek(1);
    if (mark == '\'') return ReadCharacterCode();
    const uint32_t radix = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 0;
    if (DigitValue(Peek(2)) < radix) {
      at_ += 2;
      return ReadInteger(radix);
    }
  }
  while (IsDigit(Peek())) ++at_;
  if (ReadFloatTail()) return;
  at_ = token_.begin;
  ReadInteger(10);
  if (Peek() == '\'' && token_.kind == TokenKind::kInteger && token_.magnitude >= 2 &&
      token_.magnitude <= 36 && DigitValue(Peek(1)) < token_.magnitude) {
    ++at_;
    ReadInteger(static_cast<uint32_t>(token_.magnitude));
  }
}

void Lexer::ReadCharacterCode() {
  at_ += 2;
  std::string escaped;
  if (Peek() == '\\') {
    ++at_;
    if (!ReadEscape(escaped)) return;
    if (escaped.empty()) escaped = "\xFF";  // Decodes as invalid.
  }
  const std::string_view text = escaped.empty() ? Rest() : escaped;
  const Character character = text.empty() ? Character() : FirstCharacter(text);
  if (character.letter == Letter::kInvalid) {
    Fail("0' needs a character after it");
    return;
  }
  if (escaped.empty()) at_ += Peek() == '\'' && Peek(1) == '\'' ? 2 : character.size;
  token_.kind = TokenKind::kInteger;
  token_.magnitude = character.code;
}

// Digit groups are joined by an underscore with any layout after it, or in decimal by one space.
void Lexer::ReadInteger(uint32_t radix) {
  const size_t first = at_;
  uint64_t number = 0;
  bool overflowed = false;
  for (;;) {
    for (uint32_t digit = 0; (digit = DigitValue(Peek())) < radix; ++at_) {
      overflowed |= __builtin_mul_overflow(number, radix, &number);
      overflowed |= __builtin_add_overflow(number, digit, &number);
    }
    size_t gap = Peek() == '_' || (Peek() == ' ' && radix == 10) ? 1 : 0;
    while (Peek() == '_' && absl::ascii_isspace(Peek(gap))) ++gap;
    if (DigitValue(Peek(gap)) >= radix) break;
    at_ += gap;
  }
  token_.kind = TokenKind::kInteger;
  token_.magnitude = number;
  if (!overflowed) return;
  if (radix != 10 && at_ - first > kMaxRadixDigits) {
    Fail(absl::StrCat("an integer in base ", radix, " may have at most ", kMaxRadixDigits,
                      " digits"));
    return;
  }
  token_.kind = TokenKind::kOtherNumber;
  token_.text = Keep(DecimalSpelling(text_.substr(first, at_ - first), radix));
}

// Starts after the whole digits, and returns false if the number is an integer.
bool Lexer::ReadFloatTail() {
  const size_t whole_end = at_;
  if (Peek() == '.' && IsDigit(Peek(1))) {
    for (++at_; IsDigit(Peek());) ++at_;
  }
  if (Peek() == 'e' || Peek() == 'E') {
    const size_t digits = Peek(1) == '-' || Peek(1) == '+' ? 2 : 1;
    if (IsDigit(Peek(digits))) {
      for (at_ += digits; IsDigit(Peek());) ++at_;
    }
  }
  if (at_ == whole_end) return false;
  for (const std::string_view special : {"1.0Inf", "1.5NaN"}) {
    if (text_.substr(token_.begin).starts_with(special)) {
      at_ = token_.begin;
      Take(TokenKind::kOtherNumber, special.size());
      return true;
    }
  }
  double number = 0;
  if (absl::SimpleAtod({text_.data() + token_.begin, at_ - token_.begin}, &number) &&
      std::isfinite(number)) {
    token_.kind = TokenKind::kOtherNumber;
    token_.text = Keep(FloatSpelling(number));
  } else {
    Fail("this float is too large; put it in 'single quotes' if it is a name");
  }
  return true;
}

}  // namespace rulecov::syntax
