#include "core/syntax/parser.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/syntax/characters.h"
#include "core/syntax/operators.h"
#include "core/syntax/reasons.h"

namespace rulecov::syntax {

using namespace std::string_view_literals;

const Node* Parser::NextClause() {
  stack_.clear();
  children_.clear();
  lexer_.Forget();
  Advance();
  clause_begin_ = token().begin;
  if (token().kind == TokenKind::kEndOfText || !ReadTerm(kTopPriority, Until::kBracket)) {
    return nullptr;
  }
  if (token().kind == TokenKind::kFullStop) {
    clause_end_ = token().end;
  } else if (token().kind == TokenKind::kEndOfText && full_stop_ == FullStop::kOptionalAtEnd) {
    clause_end_ = previous_end_;
  } else {
    Expected(token().text.starts_with('.') ? "a space after the full stop" : "a full stop");
    return nullptr;
  }
  return &stack_.back();
}

absl::Status Parser::RefuseAtOffset(const Reason& reason, size_t offset,
                                    std::string_view cause) const {
  return RefuseAt(reason, file_, 1 + CountLineBreaks(text_.substr(0, offset)), cause);
}

absl::Status Parser::Unsupported(const Node& node, std::string_view cause) const {
  return RefuseAtOffset(reason::kUnsupportedProlog, node.begin,
                        Excerpt(Source(node)).append(" ").append(cause));
}

bool Parser::ReadTerm(uint32_t max_priority, Until until) {
  if (++depth_ > kMaxNesting) return TooDeep();
  const size_t first = stack_.size();
  const size_t begin = token().begin;
  uint32_t priority = 0;
  if (!ReadOperand(max_priority, until, priority)) return false;
  while (AtInfix(until)) {
    const std::string_view name = token().text;
    const Operator* infix = FindInfix(name);
    if (infix == nullptr || infix->priority > max_priority || priority > infix->left) break;
    Advance();
    if (!ReadTerm(infix->right, until) || !Reduce(NodeKind::kCompound, name, first, begin)) {
      return false;
    }
    priority = infix->priority;
  }
  --depth_;
  return true;
}

bool Parser::ReadOperand(uint32_t max_priority, Until until, uint32_t& priority) {
  const auto leaf = [&](NodeKind kind, ValueView value) {
    const size_t begin = token().begin;
    Advance();
    return Push(kind, value, begin);
  };
  switch (token().kind) {
    case TokenKind::kName:
    case TokenKind::kQuotedName:
      return ReadName(max_priority, until, priority);
    case TokenKind::kVariable:
      if (lexer_.Peek() == '(') return Expected("a name that starts in lower case or is 'quoted'");
      return leaf(NodeKind::kVariable, token().text);
    case TokenKind::kInteger:
      return leaf(NodeKind::kLiteral, UnsignedValue(token().magnitude));
    case TokenKind::kOtherNumber:
      return leaf(NodeKind::kLiteral, token().text);
    case TokenKind::kString:
      return leaf(NodeKind::kString, token().text);
    default:
      return ReadBracketed();
  }
}

bool Parser::ReadName(uint32_t max_priority, Until until, uint32_t& priority) {
  const std::string_view name = token().text;
  const size_t begin = token().begin;
  const bool quoted = token().kind == TokenKind::kQuotedName;
  const char next = lexer_.Peek();
  Advance();
  if (next == '(') return ReadArguments(name, begin);
  if (!quoted && IsDigit(next) && name == "-") return ReadNegativeNumber(begin);
  const Operator* prefix = !quoted && AtOperand() ? FindPrefix(name) : nullptr;
  if (prefix == nullptr) return Push(NodeKind::kAtom, name, begin);
  if (prefix->priority > max_priority) return Expected("parentheses around " + Excerpt(name));
  priority = prefix->priority;
  const size_t first = stack_.size();
  return ReadTerm(prefix->right, until) && Reduce(NodeKind::kCompound, name, first, begin);
}

bool Parser::ReadArguments(std::string_view name, size_t begin) {
  const size_t first = stack_.size();
  Advance();
  if (!token().Is(')')) {
    do {
      if (!ReadTerm(kTopPriority, Until::kComma)) return false;
    } while (Accept(','));
  }
  if (!Accept(')')) return Expected("`,` or `)`");
  const bool is_list = stack_.size() == first + 2 && name == "[|]";
  return Reduce(is_list ? NodeKind::kList : NodeKind::kCompound, name, first, begin);
}

bool Parser::ReadBracketed() {
  const size_t first = stack_.size();
  const size_t begin = token().begin;
  if (Accept('(')) {
    return ReadTerm(kTopPriority, Until::kBracket) && (Accept(')') || Expected("`)`"));
  }
  if (Accept('[')) return ReadList(begin);
  if (!Accept('{')) return Expected("a term");
  if (Accept('}')) {
    if (token().Is('(') && token().begin == previous_end_) return ReadArguments("{}", begin);
    return Push(NodeKind::kAtom, "{}"sv, begin);
  }
  return ReadTerm(kTopPriority, Until::kBracket) && (Accept('}') || Expected("`}`")) &&
         Reduce(NodeKind::kCompound, "{}", first, begin);
}

bool Parser::ReadList(size_t begin) {
  if (Accept(']')) return Push(NodeKind::kLiteral, "[]"sv, begin);
  const size_t first = stack_.size();
  do {
    if (!ReadTerm(kTopPriority, Until::kCommaOrBar)) return false;
  } while (Accept(','));
  const bool has_tail = Accept('|') ? ReadTerm(kTopPriority, Until::kCommaOrBar)
                                    : Push(NodeKind::kLiteral, "[]"sv, previous_end_);
  return has_tail && (Accept(']') || Expected("`,` or `]`")) &&
         Reduce(NodeKind::kList, "[|]", first, begin);
}

bool Parser::ReadNegativeNumber(size_t begin) {
  const Token number = token();
  if (number.kind == TokenKind::kError) return Expected("a number");
  Advance();
  if (number.kind == TokenKind::kInteger && number.magnitude <= uint64_t{1} << 63) {
    return Push(NodeKind::kLiteral, static_cast<int64_t>(0 - number.magnitude), begin);
  }
  const std::string digits = number.kind == TokenKind::kInteger ? std::to_string(number.magnitude)
                                                                : std::string(number.text);
  return Push(NodeKind::kLiteral, lexer_.Keep("-" + digits), begin);
}

bool Parser::AtInfix(Until until) const {
  if (token().Is(',')) return until == Until::kBracket;
  if (token().Is('|')) return until != Until::kCommaOrBar;
  return token().kind == TokenKind::kName;
}

bool Parser::AtOperand() const {
  switch (token().kind) {
    case TokenKind::kPunctuation:
      return token().Is('(') || token().Is('[') || token().Is('{');
    case TokenKind::kName:
      return lexer_.Peek() == '(' || FindInfix(token().text) == nullptr ||
             FindPrefix(token().text) != nullptr;
    case TokenKind::kFullStop:
    case TokenKind::kEndOfText:
      return false;
    default:
      return true;
  }
}

inline void Parser::Advance() {
  previous_end_ = token().end;
  lexer_.Advance();
}

inline bool Parser::Accept(char punctuation) {
  if (!token().Is(punctuation)) return false;
  Advance();
  return true;
}

inline bool Parser::Push(NodeKind kind, ValueView value, size_t begin) {
  Node& node = stack_.emplace_back();
  node.kind = kind;
  node.value = value;
  node.begin = begin;
  node.end = previous_end_;
  return true;
}

bool Parser::Reduce(NodeKind kind, std::string_view name, size_t first, size_t begin) {
  const auto first_child = static_cast<uint32_t>(children_.size());
  uint32_t height = 0;
  for (const Node& child : std::span(stack_).subspan(first)) {
    height = std::max(height, child.height + 1);
    children_.push_back(child);
  }
  if (height > kMaxNesting) return TooDeep();
  stack_.resize(first);
  Push(kind, name, begin);
  stack_.back().height = height;
  stack_.back().first_child = first_child;
  stack_.back().arity = static_cast<uint32_t>(children_.size() - first_child);
  return true;
}

bool Parser::Expected(std::string_view what) {
  const Token& found = token();
  if (found.kind == TokenKind::kError) {
    status_ = RefuseAtOffset(reason::kSyntaxError, found.begin, found.text);
    return false;
  }
  // What is missing belongs after the last token that made sense.
  const bool at_start = found.begin == clause_begin_;
  std::string cause = "syntax error: expected " + std::string(what);
  if (!at_start) {
    const std::string_view before = text_.substr(clause_begin_, previous_end_ - clause_begin_);
    size_t shown = before.size() - std::min<size_t>(before.size(), 40);
    if (const size_t line = before.find_last_of("\r\n"); line != std::string_view::npos) {
      shown = std::max(shown, line + 1);
    }
    cause += " after " + Excerpt(before.substr(shown));
  }
  cause += ", found " + (found.kind == TokenKind::kEndOfText
                             ? "the end of the text"
                             : Excerpt(text_.substr(found.begin, found.end - found.begin)));
  status_ = RefuseAtOffset(reason::kSyntaxError, at_start ? found.begin : previous_end_, cause);
  return false;
}

bool Parser::TooDeep() {
  status_ = RefuseAtOffset(reason::kTextLimit, clause_begin_,
                           absl::StrCat("a term may nest at most ", kMaxNesting, " levels deep"));
  return false;
}

}  // namespace rulecov::syntax
