#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/require.h"
#include "core/rule/flat_batch.h"
#include "core/store/dataset.h"
#include "core/store/rule.h"

namespace rulecov {

// A batch that is within every bound and resolved against a dataset, which it keeps alive. Only
// Check can make one, and back ends take nothing else. Immutable.
class CheckedBatch {
 public:
  enum class Purpose : uint8_t { kCoverage, kMeasures, kListing };

  // Refuses with a reason from core/rule/reasons.h that names the rule and atom. If the request
  // brings `own_examples`, their example sets take the place of the dataset's.
  static absl::StatusOr<std::shared_ptr<const CheckedBatch>> Check(
      FlatBatch flat, std::shared_ptr<const Dataset> dataset,
      const DataSource* own_examples = nullptr);

  // The same for rules whose head is a binary relation of the dataset, and has no examples.
  static absl::StatusOr<std::shared_ptr<const CheckedBatch>> CheckForMeasures(
      FlatBatch flat, std::shared_ptr<const Dataset> dataset);

  // The same for rules whose head only chooses variables, which positive atoms must bind.
  static absl::StatusOr<std::shared_ptr<const CheckedBatch>> CheckForListing(
      FlatBatch flat, std::shared_ptr<const Dataset> dataset);

  Purpose purpose() const { return purpose_; }
  size_t size() const { return flat_.size(); }
  const Dataset& dataset() const { return *dataset_; }
  const std::shared_ptr<const Dataset>& shared_dataset() const { return dataset_; }
  bool has_own_examples() const { return own_examples_ != nullptr; }
  size_t bytes() const;

  // The value of an id of the dataset, or of a constant that only this batch has.
  ValueView ValueOf(ValueId id) const;

  uint32_t head_arity(size_t rule) const { return flat_.head_arities[rule]; }
  const ExampleSet& examples(size_t rule) const {
    RULECOV_REQUIRE(purpose_ == Purpose::kCoverage);
    return *examples_[rule];
  }
  const Relation& head(size_t rule) const {
    RULECOV_REQUIRE(purpose_ == Purpose::kMeasures);
    return *heads_[rule];
  }

  uint32_t atom_count(size_t rule) const { return flat_.body_lengths[rule]; }

  RuleAtom atom(size_t rule, uint32_t position) const {
    const uint32_t atom = flat_.body_offsets[rule] + position;
    return {relations_[flat_.atom_slots[atom]],
            flat_.binding_codes.data() + flat_.binding_offsets[atom],
            !negated_.empty() && negated_[atom]};
  }

  std::span<const Comparison> comparisons(size_t rule) const {
    if (comparisons_.empty()) return {};
    return {comparisons_.data() + comparison_starts_[rule],
            comparisons_.data() + comparison_starts_[rule + 1]};
  }

 private:
  friend class BatchChecker;
  CheckedBatch() = default;

  FlatBatch flat_;  // With each binding code rewritten as an Argument.
  Purpose purpose_ = Purpose::kCoverage;
  std::shared_ptr<const Dataset> dataset_;
  ValueTable new_values_;  // Those that the dataset lacks.
  std::unique_ptr<std::map<Signature, ExampleSet>> own_examples_;
  std::vector<const Relation*> relations_;   // By slot.
  std::vector<const ExampleSet*> examples_;  // By rule.
  std::vector<const Relation*> heads_;       // By rule.
  std::vector<bool> negated_;                // By atom; empty if none is.
  std::vector<Comparison> comparisons_;
  std::vector<uint32_t> comparison_starts_;
};

}  // namespace rulecov
