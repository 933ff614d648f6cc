#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>

namespace rulecov::syntax {

enum class TokenKind : uint8_t {
  kName,
  kQuotedName,
  kVariable,
  kInteger,      // Below 2^64, in `magnitude`.
  kOtherNumber,  // A float or a larger integer, in canonical spelling.
  kString,
  kPunctuation,
  kFullStop,
  kEndOfText,
  kError,  // `text` is the cause.
};

struct Token {
  TokenKind kind = TokenKind::kEndOfText;
  std::string_view text;  // With quotes and escapes undone.
  uint64_t magnitude = 0;
  size_t begin = 0;
  size_t end = 0;

  bool Is(char punctuation) const {
    return kind == TokenKind::kPunctuation && text.front() == punctuation;
  }
};

// Splits text into tokens as SWI-Prolog does. A number never includes its sign.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  const Token& token() const { return token_; }
  void Advance();

  // A character after the token, or NUL past the end.
  char Peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : 0; }

  // Text that is not in the source is kept, for tokens to point into, until Forget.
  std::string_view Keep(std::string text) { return kept_.emplace_front(std::move(text)); }
  void Forget() { kept_.clear(); }

 private:
  std::string_view Rest() const { return {text_.data() + at_, text_.size() - at_}; }

  // Each returns false after Fail.
  bool SkipLayout();
  bool SkipBlockComment();
  bool ReadEscape(std::string& decoded);
  bool ReadCodeEscape(uint32_t radix, size_t fixed_digits, std::string& decoded);

  void ReadToken();
  void ReadSymbols();
  void ReadQuoted(char quote);
  void ReadNumber();
  void ReadCharacterCode();
  void ReadInteger(uint32_t radix);
  bool ReadFloatTail();

  void Take(TokenKind kind, size_t size);
  bool Fail(std::string cause);

  std::string_view text_;
  size_t at_ = 0;
  Token token_;
  std::forward_list<std::string> kept_;
};

// The value of a digit or letter, up to 35; more for any other character.
constexpr uint32_t DigitValue(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : 99;
}

}  // namespace rulecov::syntax
