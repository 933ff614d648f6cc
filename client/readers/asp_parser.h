#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/readers/text_file.h"

// The part of clingo's language that Popper's bias files use for their declarations.
namespace rulecov::readers::asp {

// A constant is a function without arguments, and a tuple one without a name.
enum class Kind : uint8_t { kFunction, kInteger, kString, kVariable, kOperation, kPool };

struct Expression {
  Kind kind = Kind::kFunction;
  std::string_view name;  // Points into the file.
  int32_t number = 0;
  std::vector<Expression> arguments;
};

struct Statement {
  uint64_t line = 0;
  std::string text;  // Without comments, and with whitespace collapsed.
  // What it may derive: "name/arity", or each bare name in a head that was not understood.
  std::vector<std::string> defines;
  // Why it cannot be evaluated, which matters only if something needs it. Else empty.
  std::string obstacle;
  Expression head;
  std::vector<Expression> body;  // Atoms, then equations, then the other comparisons.
};

inline std::string KeyOf(std::string_view name, size_t arity) {
  return std::string(name) + "/" + std::to_string(arity);
}

// Drops `#show` and `#defined`, which have no effect on a search.
absl::StatusOr<std::vector<Statement>> ParseStatements(const TextFile& file);

}  // namespace rulecov::readers::asp
