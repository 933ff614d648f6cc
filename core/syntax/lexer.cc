#include "core/syntax/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/syntax/characters.h"

namespace rulecov::syntax {

void Lexer::Advance() {
  if (SkipLayout()) {
    token_.begin = at_;
    ReadToken();
  }
  token_.end = at_;
}

bool Lexer::SkipLayout() {
  while (at_ < text_.size()) {
    const char c = text_[at_];
    if (absl::ascii_isspace(c)) {
      ++at_;
    } else if (c == '%') {
      while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') ++at_;
    } else if (c == '/' && Peek(1) == '*') {
      if (!SkipBlockComment()) return false;
    } else {
      if (absl::ascii_isascii(c)) break;
      const Character next = FirstCharacter(Rest());
      if (next.letter != Letter::kSpace) break;
      at_ += next.size;
    }
  }
  return true;
}

// Block comments nest, and one character may serve two marks: /*/ both opens and closes inside.
bool Lexer::SkipBlockComment() {
  token_.begin = at_;
  size_t depth = 1;
  for (at_ += 2; at_ < text_.size(); ++at_) {
    if (Peek() == '/' && Peek(1) == '*') ++depth;
    if (Peek() == '*' && Peek(1) == '/' && --depth == 0) {
      at_ += 2;
      return true;
    }
  }
  return Fail("this /* comment is never closed (comments nest)");
}

void Lexer::ReadToken() {
  if (at_ == text_.size()) return Take(TokenKind::kEndOfText, 0);
  const char c = text_[at_];
  switch (c) {
    case '(':
    case ')':
    case ',':
    case '[':
    case ']':
    case '{':
    case '}':
    case '|':
      return Take(TokenKind::kPunctuation, 1);
    case '!':
    case ';':
      return Take(TokenKind::kName, 1);
    case '\'':
    case '"':
      return ReadQuoted(c);
    default:
      break;
  }
  if (absl::ascii_islower(c)) return Take(TokenKind::kName, WordPrefix(Rest()));
  if (absl::ascii_isupper(c)) return Take(TokenKind::kVariable, WordPrefix(Rest()));
  if (IsDigit(c)) return ReadNumber();
  if (IsSymbolCharacter(c)) return ReadSymbols();
  const Character next = FirstCharacter(Rest());
  if (next.letter == Letter::kLower) return Take(TokenKind::kName, WordPrefix(Rest()));
  if (next.letter == Letter::kUpper) return Take(TokenKind::kVariable, WordPrefix(Rest()));
  Fail(next.letter == Letter::kInvalid || c == 0
           ? kNotUtf8
           : "the character " + Excerpt(text_.substr(at_, next.size)) +
                 " can stand only inside 'single quotes'");
}

void Lexer::ReadSymbols() {
  if (Peek() == '.' && (at_ + 1 == text_.size() || absl::ascii_isspace(Peek(1)) || Peek(1) == '%' ||
                        FirstCharacter(text_.substr(at_ + 1)).letter == Letter::kSpace)) {
    return Take(TokenKind::kFullStop, 1);
  }
  size_t size = 1;
  while (IsSymbolCharacter(Peek(size))) ++size;
  Take(TokenKind::kName, size);
}

void Lexer::ReadQuoted(char quote) {
  std::string decoded;  // Stays unused while the source can stand for itself.
  const size_t first = ++at_;
  size_t run = first;
  while (Peek() != quote || Peek(1) == quote) {
    if (at_ == text_.size()) {
      Fail(std::string("this ") + quote + " quote is never closed");
      return;
    }
    const char c = text_[at_];
    if (c != quote && c != '\\' && c != '\r') {
      ++at_;
      continue;
    }
    decoded += text_.substr(run, at_++ - run);
    if (c == quote) decoded += text_[at_++];
    if (c == '\r' && Peek() != '\n') decoded += c;
    if (c == '\\' && !ReadEscape(decoded)) return;
    run = at_;
  }
  const std::string_view last = text_.substr(run, at_++ - run);
  token_.kind = quote == '"' ? TokenKind::kString : TokenKind::kQuotedName;
  token_.text = run == first ? last : Keep(decoded.append(last));
  if (Utf8Prefix(token_.text) != token_.text.size()) Fail(kNotUtf8);
}

// Starts after the backslash.
bool Lexer::ReadEscape(std::string& decoded) {
  constexpr std::string_view kLetters = "abefnrstv\\'\"`";
  constexpr std::string_view kMeanings = "\a\b\x1B\f\n\r \t\v\\'\"`";
  if (at_ == text_.size()) return Fail("the text ends inside an escape");
  if (DigitValue(Peek()) < 8) return ReadCodeEscape(8, 0, decoded);
  const char c = text_[at_++];
  if (const size_t index = kLetters.find(c); index != std::string_view::npos) {
    decoded += kMeanings[index];
    return true;
  }
  if (c == 'x') return ReadCodeEscape(16, 0, decoded);
  if (c == 'u') return ReadCodeEscape(16, 4, decoded);
  if (c == 'U') return ReadCodeEscape(16, 8, decoded);
  if (c == 'c') {
    while (absl::ascii_isspace(Peek())) ++at_;
    return true;
  }
  if (c == '\n' || c == '\r') {
    if (c == '\r' && Peek() == '\n') ++at_;
    while (absl::ascii_isblank(Peek())) ++at_;
    return true;
  }
  return Fail("unknown escape " + Excerpt(text_.substr(at_ - 2, 2)) +
              "; write a backslash as \\\\");
}

bool Lexer::ReadCodeEscape(uint32_t radix, size_t fixed_digits, std::string& decoded) {
  uint64_t code = 0;
  size_t digits = 0;
  for (; DigitValue(Peek()) < radix && (fixed_digits == 0 || digits < fixed_digits); ++digits) {
    code = std::min<uint64_t>(code * radix + DigitValue(text_[at_++]), UINT32_MAX);
  }
  if (fixed_digits == 0 && Peek() == '\\') ++at_;
  if (digits > 0 && digits >= fixed_digits && AppendCharacter(code, decoded)) return true;
  return Fail("an escape here names no Unicode character; write a backslash as \\\\");
}

void Lexer::Take(TokenKind kind, size_t size) {
  token_.kind = kind;
  token_.text = {text_.data() + at_, size};
  at_ += size;
}

bool Lexer::Fail(std::string cause) {
  token_.kind = TokenKind::kError;
  token_.text = Keep(std::move(cause));
  return false;
}

}  // namespace rulecov::syntax
