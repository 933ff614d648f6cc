#include "core/syntax/fact_text.h"

#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/syntax/builtins.h"
#include "core/syntax/parser.h"
#include "core/syntax/spelling.h"

namespace rulecov {
namespace {

using syntax::Node;
using syntax::Parser;

// Finds the table of an atom's signature without building a Signature for each.
template <typename Table>
class TableFinder {
 public:
  explicit TableFinder(std::map<Signature, Table>& tables) : tables_(tables) {}

  absl::StatusOr<Table*> Find(const Parser& parser, const Node& atom, std::string_view role) {
    if (atom.IsCallable()) {
      const auto known = known_.find(std::pair(atom.name(), atom.arity));
      if (known != known_.end()) return known->second;
    }
    if (const auto reserved = syntax::ReservedAs(atom)) {
      return parser.Unsupported(atom,
                                "is " + std::string(*reserved) + ", not " + std::string(role));
    }
    auto& [signature, table] = *tables_.try_emplace({std::string(atom.name()), atom.arity}).first;
    return known_[std::pair<std::string_view, uint32_t>(signature.name, signature.arity)] = &table;
  }

 private:
  std::map<Signature, Table>& tables_;
  absl::flat_hash_map<std::pair<std::string_view, uint32_t>, Table*> known_;
};

absl::Status AppendArguments(const Parser& parser, const Node& atom, ValueTable& values,
                             std::string& scratch, Rows& rows) {
  rows.columns.resize(atom.arity);
  auto column = rows.columns.begin();
  for (const Node& argument : parser.Children(atom)) {
    const std::optional<ValueView> value = syntax::GroundValue(parser, argument, scratch);
    if (!value) {
      return parser.Unsupported(
          atom, "holds a variable; put a name that starts with a capital or _ in 'single quotes'");
    }
    (column++)->push_back(values.Intern(*value));
  }
  ++rows.count;
  return absl::OkStatus();
}

// Calls `declare` with each declared signature and `add` with each clause that is no directive.
template <typename Declare, typename Add>
absl::Status ForEachFact(Parser& parser, Declare declare, Add add) {
  while (const Node* clause = parser.NextClause()) {
    if (clause->Is(":-", 1)) {
      RULECOV_ASSIGN_OR_RETURN(const std::vector<Signature> declared,
                               syntax::ReadDirective(parser, parser.Children(*clause).front()));
      for (const Signature& signature : declared) declare(signature);
    } else if (clause->Is("end_of_file", 0)) {
      const absl::Status early = parser.Unsupported(*clause, "hides the rest of the file");
      return parser.NextClause() == nullptr ? parser.status() : early;
    } else {
      RULECOV_RETURN_IF_ERROR(add(*clause));
    }
  }
  return parser.status();
}

}  // namespace

absl::Status ParseFacts(std::string_view text, std::string_view file, DataSource& data) {
  Parser parser(text, file);
  TableFinder relations(data.relations);
  std::string scratch;
  return ForEachFact(
      parser, [&](const Signature& signature) { data.relations.try_emplace(signature); },
      [&](const Node& fact) -> absl::Status {
        RULECOV_ASSIGN_OR_RETURN(Rows* const rows, relations.Find(parser, fact, "a ground fact"));
        return AppendArguments(parser, fact, data.values, scratch, *rows);
      });
}

absl::Status ParseExamples(std::string_view text, std::string_view file, DataSource& data) {
  Parser parser(text, file);
  TableFinder sets(data.examples);
  std::string scratch;
  return ForEachFact(
      parser, [](const Signature&) {},
      [&](const Node& clause) -> absl::Status {
        const bool positive = clause.Is("pos", 1);
        if (!positive && !clause.Is("neg", 1)) {
          return parser.Unsupported(clause, "is not an example; write pos(f(a)). or neg(f(a)).");
        }
        const Node& head = parser.Children(clause).front();
        if (head.IsCallable() && head.arity == 0) {
          return parser.Unsupported(head, "has no arguments; such a head has one implicit example");
        }
        RULECOV_ASSIGN_OR_RETURN(ExampleRows* const set,
                                 sets.Find(parser, head, "an example such as f(a)"));
        return AppendArguments(parser, head, data.values, scratch,
                               positive ? set->positives : set->negatives);
      });
}

}  // namespace rulecov
