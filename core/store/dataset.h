#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/refusal.h"
#include "core/base/source.h"
#include "core/store/dictionary.h"
#include "core/store/example_set.h"
#include "core/store/relation.h"

namespace rulecov {

namespace reason {
inline constexpr Reason kMalformedTable{"MALFORMED_TABLE"};
inline constexpr Reason kTableTooLarge{"TABLE_TOO_LARGE"};
}  // namespace reason

// Indexed facts and example sets. Immutable, so any number of threads may read it.
class Dataset {
 public:
  // Runs on the calling thread's oneTBB arena.
  static absl::StatusOr<std::shared_ptr<const Dataset>> Build(DataSource source);
  // The most memory that Build takes beside `source`.
  static size_t BytesToBuild(const DataSource& source);

  // SHA-256 of the content, in hexadecimal. The order and repetition of facts do not change it.
  const std::string& id() const { return id_; }
  const Dictionary& dictionary() const { return dictionary_; }
  const std::map<Signature, Relation>& relations() const { return relations_; }
  const std::map<Signature, ExampleSet>& examples() const { return examples_; }
  // A stored relation or, failing that, one side of the example set of head `f` as a relation,
  // under the name "pos(f)" or "neg(f)". Null if there is none.
  const Relation* FindRelation(const Signature& signature) const;
  // The stored relations, then those of the example sets.
  std::vector<const Relation*> AllRelations() const;
  uint64_t fact_count() const { return fact_count_; }
  size_t bytes() const { return bytes_; }

 private:
  Dataset() = default;

  std::string id_;
  Dictionary dictionary_;
  std::map<Signature, Relation> relations_;
  std::map<Signature, ExampleSet> examples_;
  std::map<Signature, Relation> example_relations_;
  uint64_t fact_count_ = 0;
  size_t bytes_ = 0;
};

// For a message about a table that is missing: names one that may have been meant, if any.
template <typename Table>
std::string HintAmong(const std::map<Signature, Table>& tables, const Signature& missing) {
  auto meant = tables.lower_bound({missing.name, 0});
  if (meant == tables.end() || meant->first.name != missing.name) {
    if (tables.size() != 1) return "";
    meant = tables.begin();
  }
  return "; the dataset has " + meant->first.ToString();
}

// Refuses tables that are ragged or too large, or that hold ids their ValueTable lacks.
absl::Status CheckSource(const DataSource& source);

}  // namespace rulecov
