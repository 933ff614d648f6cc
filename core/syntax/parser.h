#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/base/refusal.h"
#include "core/base/value.h"
#include "core/syntax/lexer.h"

namespace rulecov::syntax {

// Bounds every recursion over a term. An operator is a level; a list's elements share one.
inline constexpr uint32_t kMaxNesting = 1000;

enum class NodeKind : uint8_t {
  kAtom,
  kVariable,
  kLiteral,  // A number or [], whose `value` is final.
  kString,
  kCompound,
  kList,  // Its children are the elements and then the tail.
};

// A term of the clause being read.
struct Node {
  NodeKind kind = NodeKind::kAtom;
  uint32_t height = 0;
  uint32_t first_child = 0;
  uint32_t arity = 0;
  ValueView value;  // The text of a name or string, unless this is a literal.
  size_t begin = 0;
  size_t end = 0;

  std::string_view name() const { return std::get<std::string_view>(value); }
  bool IsCallable() const { return kind == NodeKind::kAtom || kind == NodeKind::kCompound; }
  bool Is(std::string_view functor, uint32_t count) const {
    return arity == count && IsCallable() && name() == functor;
  }
};

// Reads Prolog text one clause at a time, reusing its memory.
class Parser {
 public:
  enum class FullStop : uint8_t { kRequired, kOptionalAtEnd };

  // `file` names the text in errors, and may be empty.
  Parser(std::string_view text, std::string_view file, FullStop full_stop = FullStop::kRequired)
      : text_(text), file_(file), full_stop_(full_stop), lexer_(text) {}

  // Returns null at the end, and after an error, which `status` then holds. Nodes and their text
  // live until the next call.
  const Node* NextClause();
  const absl::Status& status() const { return status_; }

  std::span<const Node> Children(const Node& node) const {
    return {children_.data() + node.first_child, node.arity};
  }
  std::string_view Source(const Node& node) const {
    return text_.substr(node.begin, node.end - node.begin);
  }
  // The extent of the clause, full stop included.
  size_t clause_begin() const { return clause_begin_; }
  size_t clause_end() const { return clause_end_; }

  absl::Status RefuseAtOffset(const Reason& reason, size_t offset, std::string_view cause) const;
  // Refuses valid Prolog as "file:line: `term` cause".
  absl::Status Unsupported(const Node& node, std::string_view cause) const;

 private:
  // What, besides a closing bracket, ends the term being read.
  enum class Until : uint8_t { kBracket, kComma, kCommaOrBar };

  // Each pushes one node on `stack_`, or sets `status_` and returns false.
  bool ReadTerm(uint32_t max_priority, Until until);
  bool ReadOperand(uint32_t max_priority, Until until, uint32_t& priority);
  bool ReadName(uint32_t max_priority, Until until, uint32_t& priority);
  bool ReadArguments(std::string_view name, size_t begin);
  bool ReadBracketed();
  bool ReadList(size_t begin);
  bool ReadNegativeNumber(size_t begin);

  bool AtInfix(Until until) const;
  bool AtOperand() const;
  void Advance();
  bool Accept(char punctuation);
  bool Push(NodeKind kind, ValueView value, size_t begin);
  // Replaces the nodes from `stack_[first]` on with their parent.
  bool Reduce(NodeKind kind, std::string_view name, size_t first, size_t begin);
  bool Expected(std::string_view what);
  bool TooDeep();

  const Token& token() const { return lexer_.token(); }

  std::string_view text_;
  std::string_view file_;
  FullStop full_stop_;
  Lexer lexer_;
  std::vector<Node> stack_;
  std::vector<Node> children_;
  uint32_t depth_ = 0;
  size_t clause_begin_ = 0;
  size_t clause_end_ = 0;
  size_t previous_end_ = 0;  // Of the token before the current one.
  absl::Status status_;
};

}  // namespace rulecov::syntax
