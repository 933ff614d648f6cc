#include "client/readers/asp_parser.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "core/base/status_macros.h"
#include "core/syntax/characters.h"

namespace rulecov::readers::asp {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;
constexpr size_t kMaxTokenBytes = 256;
constexpr size_t kMaxNesting = 32;
constexpr size_t kMaxLiterals = 64;

using Tokens = std::vector<std::string_view>;

bool IsAmong(std::string_view token, std::initializer_list<std::string_view> choices) {
  return absl::c_linear_search(choices, token);
}

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '\''; }

bool IsOperand(std::string_view token) {
  return !token.empty() && (IsWordCharacter(token[0]) || token[0] == '"');
}

bool IsName(std::string_view token) {
  const size_t first = token.find_first_not_of('_');
  return first < token.size() && absl::ascii_islower(token[first]) && token != "not";
}

// The length of the whitespace and comments at the start, up to a block comment that never ends.
size_t LayoutSize(std::string_view text) {
  size_t size = 0;
  // As in clingo, block comments nest, and a `%` inside one hides the rest of its line.
  for (size_t at = 0, depth = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("%*") || (depth > 0 && rest.starts_with("*%"))) {
      depth = rest[0] == '%' ? depth + 1 : depth - 1;
      at += 2;
    } else if (rest[0] == '%') {
      at += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with(syntax::kByteOrderMark)) {
      at += syntax::kByteOrderMark.size();
    } else if (depth > 0 || absl::ascii_isspace(rest[0])) {
      ++at;
    } else {
      break;
    }
    if (depth == 0) size = at;
  }
  return size;
}

// Zero if no token starts here.
size_t TokenSize(std::string_view text) {
  if (IsAmong(text.substr(0, 2), {":-", ":~", "..", "!=", "<>", "<=", ">=", "==", "**"})) return 2;
  if (text[0] == '\'' || text[0] == '%' || text.starts_with("/*")) return 0;
  size_t size = 1;
  const auto next = [&](size_t ahead) {
    return size + ahead < text.size() ? text[size + ahead] : 0;
  };
  if (text[0] == '"') {
    while (next(0) != 0 && next(0) != '"' && next(0) != '\n' && next(0) != '\r') {
      size += next(0) == '\\' && (next(1) == '"' || next(1) == '\\') ? 2 : 1;
    }
    return next(0) == '"' ? size + 1 : 0;
  }
  if (text[0] != '#' && !IsWordCharacter(text[0])) return absl::ascii_ispunct(text[0]) ? 1 : 0;
  // A fraction stays whole, so that its point is not taken for a full stop.
  while (IsWordCharacter(next(0)) ||
         (syntax::IsDigit(text[0]) && next(0) == '.' && syntax::IsDigit(next(1)))) {
    ++size;
  }
  return size;
}

// Checks every statement's outline, so that a lost full stop cannot hide a declaration in a
// constraint. Takes one statement from `rest`, which starts on `line`.
absl::StatusOr<Tokens> TakeTokens(const TextFile& file, std::string_view& rest, uint64_t& line,
                                  Statement& statement) {
  Tokens tokens;
  std::string closers;
  bool in_body = false;
  while (tokens.empty() || tokens.back() != ".") {
    const size_t gap = LayoutSize(rest);
    const uint64_t last_line = line;
    line += syntax::CountLineBreaks(rest.substr(0, gap));
    rest.remove_prefix(gap);
    if (rest.empty() && tokens.empty()) break;
    if (rest.empty()) return RefuseLine(file, last_line, "expected a full stop at the end");
    if (rest.starts_with("%*")) return RefuseLine(file, line, "this `%*` comment has no `*%`");
    const std::string_view token = rest.substr(0, TokenSize(rest));
    const auto refuse = [&](uint64_t at, const std::string& cause) {
      return RefuseLine(file, at,
                        cause + syntax::Excerpt(rest.substr(0, rest.find_first_of("\r\n"))));
    };
    if (token.empty()) return refuse(line, "this is not clingo's syntax: ");
    if (token.size() > kMaxTokenBytes) return refuse(line, "a name or string is too long: ");
    const std::string_view last = tokens.empty() ? "" : tokens.back();
    if ((IsOperand(token) && (last == ")" || (IsOperand(last) && last != "not"))) ||
        (token == ":-" && std::exchange(in_body, true))) {
      return refuse(last_line, "expected a comma or a full stop before ");
    }
    if (IsAmong(token, {"(", "{"})) closers += token == "(" ? ')' : '}';
    if (closers.size() > kMaxNesting) return RefuseLine(file, line, "brackets nest too deeply");
    if (IsAmong(token, {")", "}"}) || (token == "." && !closers.empty())) {
      if (!closers.ends_with(token)) return refuse(line, "brackets do not match at ");
      closers.pop_back();
    }
    if (tokens.empty()) statement.line = line;
    statement.text.append(gap > 0 && !tokens.empty() ? " " : "").append(token);
    tokens.push_back(token);
    rest.remove_prefix(token.size());
  }
  return tokens;
}

// Parses until the first obstacle. From there on no token matches, so every loop ends.
class RuleParser {
 public:
  RuleParser(const Tokens& tokens, Statement& rule) : tokens_(tokens), rule_(rule) {}

  void Parse() {
    if (IsName(Peek())) rule_.head = Primary();
    if (at_ == 0 || !IsAmong(Peek(), {":-", "."})) return GuessHeads();
    const Expression& head = rule_.head;
    for (const Expression& atom :
         head.kind == Kind::kPool ? std::span(head.arguments) : std::span(&head, 1)) {
      rule_.defines.push_back(KeyOf(atom.name, atom.arguments.size()));
    }
    if (Take(":-") && Peek() != ".") {
      do rule_.body.push_back(Literal());
      while (Take(",") || Take(";"));
    }
    if (!Take(".")) Unexpected();
    if (rule_.body.size() > kMaxLiterals) Stop("its body is too long");
    std::ranges::stable_sort(rule_.body, {}, [](const Expression& literal) {
      return literal.kind != Kind::kOperation ? 0 : literal.name == "=" ? 1 : 2;
    });
  }

 private:
  std::string_view Peek() const { return rule_.obstacle.empty() ? tokens_[at_] : ""; }
  bool Take(std::string_view token) { return Peek() == token && ++at_ > 0; }
  void Unexpected() { Stop(syntax::Excerpt(Peek()) + " is not supported here"); }
  void Stop(const std::string& obstacle) {
    if (rule_.obstacle.empty()) rule_.obstacle = obstacle;
  }

  void GuessHeads() {
    Stop("its head is not one plain atom");
    int depth = 0;
    for (const std::string_view token : tokens_) {
      if (token == ":-") break;
      depth += (token == "(") - (token == ")");
      if (depth == 0 && IsName(token)) rule_.defines.emplace_back(token);
    }
  }

  static Expression Operation(std::string_view name, Expression left, Expression right) {
    Expression operation{Kind::kOperation, name};
    operation.arguments.push_back(std::move(left));
    operation.arguments.push_back(std::move(right));
    return operation;
  }

  Expression Literal() {
    Expression left = Chain();
    if (IsAmong(Peek(), {"=", "==", "!=", "<>", "<", "<=", ">", ">="})) {
      const std::string_view name = tokens_[at_++];
      return Operation(name == "==" ? "=" : name == "<>" ? "!=" : name, std::move(left), Chain());
    }
    if (left.kind != Kind::kFunction || left.name.empty()) {
      Stop("its body holds more than plain atoms and comparisons");
    }
    return left;
  }

  // From the loosest level: intervals, sums, products.
  Expression Chain(int level = 0) {
    if (level == 3) return Primary();
    Expression left = Chain(level + 1);
    size_t length = 0;
    while (level == 1 ? IsAmong(Peek(), {"+", "-"}) : Peek() == (level == 0 ? ".." : "*")) {
      const std::string_view name = tokens_[at_++];
      if (++length > kMaxNesting) Stop("its arithmetic is too long");
      left = Operation(name, std::move(left), Chain(level + 1));
    }
    return left;
  }

  Expression Primary() {
    if (!Take("-")) return Unsigned();
    return Operation("-", {Kind::kInteger}, Unsigned());
  }

  Expression Unsigned() {
    if (Take("(")) return Alternatives("");
    const std::string_view token = Peek();
    if (!IsOperand(token) || token == "not") {
      Unexpected();
      return {};
    }
    ++at_;
    if (IsName(token)) return Take("(") ? Alternatives(token) : Expression{Kind::kFunction, token};
    if (!syntax::IsDigit(token[0]))
      return {token[0] == '"' ? Kind::kString : Kind::kVariable, token};
    Expression integer{Kind::kInteger};
    const auto [end, error] = std::from_chars(token.begin(), token.end(), integer.number);
    if (error != std::errc() || end != token.end()) {
      Stop(syntax::Excerpt(token) + " is not a 32-bit decimal integer");
    }
    return integer;
  }

  // After the opening parenthesis. `f(a,b;c)` stands for `f(a,b)` and `f(c)`.
  Expression Alternatives(std::string_view name) {
    Expression pool{Kind::kPool};
    do {
      Expression function{Kind::kFunction, name};
      bool open = true;
      for (; open && !IsAmong(Peek(), {")", ";"}); open = Take(",")) {
        function.arguments.push_back(Chain());
      }
      if (open && !name.empty() && !function.arguments.empty()) Stop("an argument is missing");
      const bool grouping = name.empty() && function.arguments.size() == 1 && !open;
      pool.arguments.push_back(std::move(grouping ? function.arguments[0] : function));
    } while (Take(";"));
    if (!Take(")")) Unexpected();
    return std::move(pool.arguments.size() == 1 ? pool.arguments[0] : pool);
  }

  const Tokens& tokens_;  // The last is the full stop.
  Statement& rule_;
  size_t at_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Statement>> ParseStatements(const TextFile& file) {
  if (file.text.size() > kMaxFileBytes) return RefuseLine(file, 1, "this file is over 1 MiB");
  RULECOV_RETURN_IF_ERROR(CheckUtf8(file));
  std::vector<Statement> statements;
  std::string_view rest = file.text;
  for (uint64_t line = 1;;) {
    Statement statement;
    RULECOV_ASSIGN_OR_RETURN(const Tokens tokens, TakeTokens(file, rest, line, statement));
    if (tokens.empty()) return statements;
    if (IsAmong(tokens[0], {"#show", "#defined"})) continue;
    // These change what other statements mean, or do not end at a full stop.
    if (IsAmong(tokens[0], {"#const", "#include", "#program", "#script", "#heuristic", ":~"})) {
      return RefuseLine(file, statement.line, syntax::Excerpt(tokens[0]) + " is not supported");
    }
    RuleParser(tokens, statement).Parse();
    statements.push_back(std::move(statement));
  }
}

}  // namespace rulecov::readers::asp
