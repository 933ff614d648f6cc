#include "core/syntax/spelling.h"

#include <algorithm>

#include "core/syntax/characters.h"

namespace rulecov::syntax {
namespace {

void AppendQuoted(std::string_view text, char quote, std::string& out) {
  std::string escaped;
  for (const char c : text) {
    if (c == quote || c == '\\') escaped += '\\';
    escaped += c;
  }
  out += quote;
  AppendEscapingControls(escaped, out);
  out += quote;
}

bool NeedsQuotes(std::string_view name) {
  if (name.empty() || name == "." || name.starts_with("/*")) return true;
  if (name == "!" || name == ";" || name == "{}") return false;
  if (FirstCharacter(name).letter == Letter::kLower) return WordPrefix(name) != name.size();
  return !std::ranges::all_of(name, IsSymbolCharacter);
}

bool AppendSpelling(const Parser& parser, const Node& node, std::string& out);

bool AppendSequence(const Parser& parser, std::span<const Node> nodes, std::string& out) {
  for (const Node& node : nodes) {
    if (&node != nodes.data()) out += ',';
    if (!AppendSpelling(parser, node, out)) return false;
  }
  return true;
}

bool AppendList(const Parser& parser, const Node& list, std::string& out) {
  const Node* rest = &list;
  while (rest->kind == NodeKind::kList) {
    out += rest == &list ? '[' : ',';
    const std::span<const Node> children = parser.Children(*rest);
    if (!AppendSequence(parser, children.first(children.size() - 1), out)) return false;
    rest = &children.back();
  }
  if (rest->kind != NodeKind::kLiteral || rest->value != ValueView(std::string_view("[]"))) {
    out += '|';
    if (!AppendSpelling(parser, *rest, out)) return false;
  }
  out += ']';
  return true;
}

bool AppendSpelling(const Parser& parser, const Node& node, std::string& out) {
  if (node.kind == NodeKind::kVariable) return false;
  if (node.kind == NodeKind::kList) return AppendList(parser, node, out);
  if (const auto* number = std::get_if<int64_t>(&node.value)) {
    out += std::to_string(*number);
  } else if (const auto* large = std::get_if<uint64_t>(&node.value)) {
    out += std::to_string(*large);
  } else if (node.kind == NodeKind::kString) {
    AppendQuoted(node.name(), '"', out);
  } else if (node.kind != NodeKind::kLiteral && NeedsQuotes(node.name())) {
    AppendQuoted(node.name(), '\'', out);
  } else {
    out += node.name();
  }
  if (node.kind != NodeKind::kCompound) return true;
  out += '(';
  if (!AppendSequence(parser, parser.Children(node), out)) return false;
  out += ')';
  return true;
}

// Rules out most atoms without parsing them.
bool ResemblesSpelling(std::string_view text) {
  constexpr size_t kShortestHugeInteger = 20;
  if (text.empty()) return false;
  if (text.back() == ')' || text.back() == ']' || text.back() == '"' || text.back() == '\'') {
    return true;
  }
  return (IsDigit(text.front()) || text.front() == '-') &&
         (text.size() >= kShortestHugeInteger || text.contains('.'));
}

// Each level of recursion undoes one level of quoting, which at least doubles the quotes in a text.
bool IsAnotherTermsSymbol(std::string_view text) {
  Parser parser(text, "", Parser::FullStop::kOptionalAtEnd);
  const Node* term = parser.NextClause();
  if (term == nullptr || (term->kind == NodeKind::kAtom && term->name() == text)) return false;
  std::string scratch;
  return GroundValue(parser, *term, scratch) == ValueView(text);
}

}  // namespace

std::string SpellName(std::string_view name) {
  if (!NeedsQuotes(name)) return std::string(name);
  std::string quoted;
  AppendQuoted(name, '\'', quoted);
  return quoted;
}

std::optional<ValueView> GroundValue(const Parser& parser, const Node& node, std::string& scratch) {
  if (node.kind == NodeKind::kLiteral) return node.value;
  if (node.kind == NodeKind::kAtom &&
      !(ResemblesSpelling(node.name()) && IsAnotherTermsSymbol(node.name()))) {
    return node.value;
  }
  scratch.clear();
  if (!AppendSpelling(parser, node, scratch)) return std::nullopt;
  return std::string_view(scratch);
}

}  // namespace rulecov::syntax
