#include "client/readers/bias.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "client/readers/asp_grounder.h"
#include "core/base/bounds.h"
#include "core/base/status_macros.h"
#include "core/syntax/characters.h"

namespace rulecov::readers {
namespace {

// Popper's solver derives these, so the file alone does not say which hold.
constexpr std::string_view kSolverPredicates[] = {
    "head_literal/4",   "body_literal/4", "clause/1",   "clause_var/2", "var_type/3",
    "var_in_literal/4", "body_size/2",    "body_var/2", "head_var/2",   "vars/2",
    "var_pos/3",        "recursive/0",    "invented/2"};

// Popper acts on these, so they are reported even if a declaration reads them too.
constexpr std::string_view kSolverSettings[] = {
    "allow_singletons/0", "bad_body/2",         "direction/2",   "enable_pi/0",
    "enable_recursion/0", "magic_value_type/1", "max_clauses/1", "non_datalog/0"};

// The statements that the declarations depend on, in the order of the file.
absl::StatusOr<std::vector<const asp::Statement*>> NeededStatements(
    const TextFile& file, const std::vector<asp::Statement>& statements) {
  std::multimap<std::string, const asp::Statement*> unreached;
  for (const asp::Statement& statement : statements) {
    for (const std::string& key : statement.defines) unreached.emplace(key, &statement);
  }
  std::set<const asp::Statement*> needed;
  std::vector<std::string> keys = {"head_pred/2", "body_pred/2", "type/2", "max_body/1",
                                   "max_vars/1"};
  for (size_t next = 0; next < keys.size(); ++next) {
    for (const std::string& key : {keys[next], keys[next].substr(0, keys[next].find('/'))}) {
      while (const auto entry = unreached.extract(key)) {
        if (!needed.insert(entry.mapped()).second) continue;
        for (const asp::Expression& literal : entry.mapped()->body) {
          keys.push_back(asp::KeyOf(literal.name, literal.arguments.size()));
        }
      }
    }
  }
  for (const asp::Statement* rule : needed) {
    std::string obstacle = rule->obstacle;
    for (const asp::Expression& literal : rule->body) {
      const std::string key = asp::KeyOf(literal.name, literal.arguments.size());
      if (absl::c_linear_search(kSolverPredicates, key))
        obstacle = "only Popper's solver knows " + key;
    }
    if (obstacle.empty()) continue;
    return RefuseLine(file, rule->line,
                      "cannot evaluate " + syntax::Excerpt(rule->text) + ": " + obstacle);
  }
  return std::vector(needed.begin(), needed.end());
}

// Gathers derived declarations into a search space.
class SpaceBuilder {
 public:
  explicit SpaceBuilder(const TextFile& file) : file_(file) {}

  absl::StatusOr<SearchSpace> Build(const std::vector<asp::Derivation>& facts) {
    for (const asp::Derivation& fact : facts) {
      const std::string key = asp::KeyOf(fact.atom->name, fact.atom->arguments.size());
      if (key == "head_pred/2" || key == "body_pred/2") RULECOV_RETURN_IF_ERROR(AddPredicate(fact));
      if (key == "max_body/1") RULECOV_RETURN_IF_ERROR(SetBound(fact, space_.max_body));
      if (key == "max_vars/1") RULECOV_RETURN_IF_ERROR(SetBound(fact, space_.max_variables));
      if (key == "type/2") typings_.push_back(fact);
    }
    for (const asp::Derivation& fact : typings_) RULECOV_RETURN_IF_ERROR(AddTypes(fact));
    for (Predicate& predicate : space_.body) predicate.types = TypesOf(predicate.signature);
    if (!space_.head) return space_;
    const Signature& head = space_.head->signature;
    space_.head->types = TypesOf(head);
    if (firsts_.contains("max_vars") && head.arity > space_.max_variables) {
      return RefuseFact(firsts_["max_vars"], "max_vars is below the arity of " + head.ToString());
    }
    return space_;
  }

 private:
  absl::Status RefuseFact(const asp::Derivation& fact, const std::string& cause) const {
    return RefuseLine(file_, fact.statement->line,
                      cause + ", in " + syntax::Excerpt(fact.statement->text));
  }

  // A declaration may be repeated, but not changed.
  absl::Status CheckUnique(const std::string& what, const asp::Derivation& fact) {
    const asp::Derivation& first = firsts_.try_emplace(what, fact).first->second;
    if (first.atom == fact.atom) return absl::OkStatus();
    return RefuseFact(fact,
                      absl::StrCat(what, " differs from that on line ", first.statement->line));
  }

  absl::Status SetBound(const asp::Derivation& fact, uint32_t& bound) {
    const std::string name(fact.atom->name);
    const asp::Symbol& value = *fact.atom->arguments[0];
    if (value.kind != asp::Kind::kInteger || value.number < 1) {
      return RefuseFact(fact, name + " must be a positive integer");
    }
    bound = value.number;
    return CheckUnique(name, fact);
  }

  absl::Status AddPredicate(const asp::Derivation& fact) {
    const bool is_head = fact.atom->name == "head_pred";
    const asp::Symbol& name = *fact.atom->arguments[0];
    const asp::Symbol& arity = *fact.atom->arguments[1];
    const int32_t most = is_head ? kMaxHeadArity : kMaxAtomArity;
    if (!name.IsConstant()) return RefuseFact(fact, "a predicate must be a plain name");
    if (arity.kind != asp::Kind::kInteger || arity.number < 0 || arity.number > most) {
      return RefuseFact(fact, absl::StrCat("an arity must be an integer from 0 to ", most));
    }
    const Predicate predicate{{std::string(name.name), static_cast<uint32_t>(arity.number)}};
    arities_[&name].insert(arity.number);
    if (is_head) {
      space_.head = predicate;
      return CheckUnique("head_pred", fact);
    }
    if (in_body_.insert(fact.atom).second) space_.body.push_back(predicate);
    return absl::OkStatus();
  }

  absl::Status AddTypes(const asp::Derivation& fact) {
    const auto declared = arities_.find(fact.atom->arguments[0]);
    if (declared == arities_.end()) return absl::OkStatus();
    const asp::Symbol& tuple = *fact.atom->arguments[1];
    if (tuple.kind != asp::Kind::kFunction || !tuple.name.empty() ||
        !std::ranges::all_of(tuple.arguments, &asp::Symbol::IsConstant)) {
      return RefuseFact(fact, "types must be a tuple of names, such as (a,b) or (a,)");
    }
    const std::string key = asp::KeyOf(declared->first->name, tuple.arguments.size());
    if (!declared->second.contains(tuple.arguments.size())) {
      return RefuseFact(fact, absl::StrCat("this types ", key, ", but the declared arity is ",
                                           *declared->second.begin()));
    }
    return CheckUnique("the type of " + key, fact);
  }

  std::vector<std::string> TypesOf(const Signature& signature) const {
    const auto typing = firsts_.find("the type of " + signature.ToString());
    if (typing == firsts_.end()) return {};
    std::vector<std::string> types;
    for (const asp::Symbol* type : typing->second.atom->arguments[1]->arguments) {
      types.emplace_back(type->name);
    }
    return types;
  }

  const TextFile& file_;
  SearchSpace space_;
  std::map<std::string, asp::Derivation> firsts_;
  std::map<const asp::Symbol*, std::set<size_t>> arities_;
  std::set<const asp::Symbol*> in_body_;
  std::vector<asp::Derivation> typings_;
};

std::string ListedLine(const TextFile& file, const asp::Statement& statement) {
  constexpr size_t kBytesShown = 120;
  const std::string_view text = statement.text;
  const size_t size = syntax::Utf8Prefix(text.substr(0, kBytesShown));
  std::string line = absl::StrCat(file.name, ":", statement.line, ": ");
  syntax::AppendEscapingControls(text.substr(0, size), line);
  return size < text.size() ? line + "..." : line;
}

std::vector<std::string> NotApplied(const TextFile& file,
                                    const std::vector<asp::Statement>& statements,
                                    const std::vector<const asp::Statement*>& needed) {
  std::vector<std::string> lines;
  size_t directions = 0;
  size_t summary = 0;
  for (const asp::Statement& statement : statements) {
    const std::string key = statement.defines.empty() ? "" : statement.defines.front();
    if (std::ranges::binary_search(needed, &statement) &&
        !absl::c_linear_search(kSolverSettings, key)) {
      continue;
    }
    if (key == "direction/2") {
      if (directions++ > 0) continue;
      summary = lines.size();
    }
    lines.push_back(ListedLine(file, statement));
  }
  if (directions > 1)
    absl::StrAppend(&lines[summary], " (and ", directions - 1, " more of direction/2)");
  return lines;
}

}  // namespace

absl::StatusOr<Bias> ParseBias(const TextFile& file) {
  RULECOV_ASSIGN_OR_RETURN(const auto statements, asp::ParseStatements(file));
  RULECOV_ASSIGN_OR_RETURN(const auto needed, NeededStatements(file, statements));
  asp::Grounder grounder;
  RULECOV_ASSIGN_OR_RETURN(const auto facts, grounder.Run(file, needed));
  RULECOV_ASSIGN_OR_RETURN(SearchSpace space, SpaceBuilder(file).Build(facts));
  return Bias{std::move(space), NotApplied(file, statements, needed)};
}

}  // namespace rulecov::readers

namespace rulecov {

absl::StatusOr<Bias> ReadBias(const std::filesystem::path& path) {
  RULECOV_ASSIGN_OR_RETURN(const readers::TextFile file, readers::LoadText(path));
  return readers::ParseBias(file);
}

}  // namespace rulecov
