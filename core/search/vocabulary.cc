#include "core/search/vocabulary.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/rule/reasons.h"

namespace rulecov::search {
namespace {

template <typename... Parts>
absl::Status RefuseSearch(const Parts&... parts) {
  return Refuse(reason::kInvalidSearch, absl::StrCat(parts...));
}

absl::StatusOr<Predicate> OnlyHead(const Dataset& dataset) {
  const auto& sets = dataset.examples();
  if (sets.size() == 1) return Predicate{sets.begin()->first};
  if (sets.empty()) return Refuse(reason::kUnknownExampleSet, "there are no examples");
  return RefuseSearch("there are examples of ", sets.begin()->first.ToString(), " and of ",
                      sets.rbegin()->first.ToString(), ", so the search needs a head_pred");
}

class TypeNumbers {
 public:
  absl::StatusOr<std::vector<TypeId>> Of(const Predicate& predicate) {
    const uint32_t arity = predicate.signature.arity;
    if (predicate.types.empty()) return std::vector<TypeId>(arity, kAnyType);
    if (predicate.types.size() != arity) {
      return RefuseSearch(predicate.signature.ToString(), " has ", predicate.types.size(),
                          " types");
    }
    std::vector<TypeId> ids;
    ids.reserve(arity);
    for (const std::string& type : predicate.types) {
      ids.push_back(ids_.try_emplace(type, ids_.size() + 1).first->second);
    }
    return ids;
  }

 private:
  absl::flat_hash_map<std::string, TypeId> ids_;
};

absl::Status CheckBounds(const SearchSpace& space, const Signature& head) {
  if (space.max_body < 1 || space.max_body > kMaxBodyAtoms) {
    return RefuseSearch("a body has 1 to ", kMaxBodyAtoms, " atoms, not ", space.max_body);
  }
  if (space.max_variables < head.arity || space.max_variables > kMaxVariables) {
    return RefuseSearch("a rule for ", head.ToString(), " has ", head.arity, " to ", kMaxVariables,
                        " variables, not ", space.max_variables);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Vocabulary> Vocabulary::Of(const SearchSpace& space, const Dataset& dataset) {
  RULECOV_ASSIGN_OR_RETURN(const Predicate head, space.head ? *space.head : OnlyHead(dataset));
  const ExampleSet* examples = FindExampleSet(dataset.examples(), head.signature);
  if (examples == nullptr) {
    return Refuse(reason::kUnknownExampleSet,
                  absl::StrCat("there are no examples of ", head.signature.ToString(),
                               HintAmong(dataset.examples(), head.signature)));
  }
  RULECOV_RETURN_IF_ERROR(CheckBounds(space, head.signature));
  Vocabulary made{.head = head.signature,
                  .positives = examples->positives(),
                  .max_body = space.max_body,
                  .max_variables = space.max_variables};
  TypeNumbers types;
  RULECOV_ASSIGN_OR_RETURN(made.head_types, types.Of(head));

  const size_t count = space.body.empty() ? dataset.relations().size() : space.body.size();
  if (count > kMaxPredicates) {
    return RefuseSearch("a search takes at most ", kMaxPredicates, " relations, not ", count);
  }
  std::vector<Predicate> candidates = space.body;
  if (candidates.empty()) {
    for (const auto& [signature, relation] : dataset.relations()) candidates.push_back({signature});
  }
  std::set<Signature> seen;
  for (const Predicate& predicate : candidates) {
    const Signature& signature = predicate.signature;
    if (!seen.insert(signature).second) {
      return RefuseSearch(signature.ToString(), " is a body predicate twice");
    }
    const Relation* relation = dataset.FindRelation(signature);
    if (relation == nullptr) made.missing.push_back(signature);
    if (relation == nullptr || relation->rows() == 0 || signature.arity == 0) continue;
    made.relations.push_back(signature);
    RULECOV_ASSIGN_OR_RETURN(made.types.emplace_back(), types.Of(predicate));
  }
  return made;
}

Pattern Vocabulary::PatternOf(std::span<const DraftAtom> body) const {
  Pattern rule{{head.name}};
  for (uint32_t i = 0; i < head.arity; ++i) rule.head.terms.emplace_back(Variable{i});
  for (const DraftAtom& draft : body) {
    Atom& atom = rule.body.emplace_back(Atom{relations[draft.predicate].name});
    for (const uint8_t variable : draft.arguments()) atom.terms.emplace_back(Variable{variable});
  }
  return rule;
}

}  // namespace rulecov::search
