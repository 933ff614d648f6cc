#include "core/store/checked_batch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/rule/binding.h"
#include "core/rule/reasons.h"
#include "core/rule/shape.h"

namespace rulecov {
namespace {

// Stands for a binding code that no rule could accept, until a rule that uses it is refused.
constexpr Argument kReservedCode = kFirstConstant - 1;
constexpr Argument kHeadIndexTooLarge = kFirstConstant - 2;
constexpr Argument kJoinIndexTooLarge = kFirstConstant - 3;
static_assert(kJoinIndexTooLarge >= kFirstJoin + kMaxJoinVariables);

Argument ArgumentOf(uint32_t code) {
  const std::optional<Binding> binding = DecodeBinding(code);
  if (!binding) return kReservedCode;
  if (binding->kind == Binding::Kind::kHead) {
    return binding->index < kMaxHeadArity ? binding->index : kHeadIndexTooLarge;
  }
  return binding->index < kMaxJoinVariables ? kFirstJoin + binding->index : kJoinIndexTooLarge;
}

uint64_t VariableBit(Argument argument) { return IsConstant(argument) ? 0 : 1ULL << argument; }

bool Fits(uint64_t offset, uint64_t length, size_t size) { return offset + length <= size; }

}  // namespace

class BatchChecker {
 public:
  BatchChecker(FlatBatch flat, std::shared_ptr<const Dataset> dataset,
               CheckedBatch::Purpose purpose)
      : batch_(new CheckedBatch), flat_(batch_->flat_) {
    batch_->purpose_ = purpose;
    flat_ = std::move(flat);
    batch_->dataset_ = std::move(dataset);
  }

  absl::StatusOr<std::shared_ptr<const CheckedBatch>> Run(const DataSource* own_examples) && {
    RULECOV_RETURN_IF_ERROR(CheckLengths());
    if (own_examples != nullptr) RULECOV_RETURN_IF_ERROR(TakeExamples(*own_examples));
    RULECOV_RETURN_IF_ERROR(ResolveArguments());
    RULECOV_RETURN_IF_ERROR(MarkNegations());
    RULECOV_RETURN_IF_ERROR(GroupComparisons());
    for (const Signature& signature : flat_.relations) {
      batch_->relations_.push_back(batch_->dataset_->FindRelation(signature));
    }
    batch_->examples_.reserve(flat_.size());
    for (uint32_t rule = 0; rule < flat_.size(); ++rule) {
      RULECOV_RETURN_IF_ERROR(CheckRule(rule));
    }
    return std::move(batch_);
  }

 private:
  absl::Status CheckLengths() const {
    const auto mismatch = [](const char* kind) {
      return Refuse(reason::kLengthMismatch,
                    absl::StrCat("the arrays with one entry per ", kind, " differ in length"));
    };
    const auto same = [](const auto& first, const auto&... rest) {
      return ((first.size() == rest.size()) && ...);
    };
    if (!same(flat_.head_arities, flat_.join_counts, flat_.body_offsets, flat_.body_lengths) ||
        !(flat_.head_slots.empty() || same(flat_.head_arities, flat_.head_slots))) {
      return mismatch("pattern");
    }
    if (!same(flat_.atom_slots, flat_.atom_arities, flat_.binding_offsets)) return mismatch("atom");
    if (!same(flat_.constant_positions, flat_.constant_slots)) return mismatch("constant");
    if (!same(flat_.comparison_patterns, flat_.comparison_kinds, flat_.comparison_offsets)) {
      return mismatch("comparison");
    }
    if (flat_.size() == 0) return Refuse(reason::kEmptyBatch, "the batch has no patterns");
    return absl::OkStatus();
  }

  // Values that the dataset lacks get ids after its own: they match no fact, but may match each
  // other.
  ValueId IdOf(ValueView value) {
    const Dictionary& dictionary = batch_->dataset_->dictionary();
    if (const auto id = dictionary.Find(value)) return *id;
    return dictionary.size() + batch_->new_values_.Intern(value);
  }

  absl::Status TakeExamples(const DataSource& source) {
    RULECOV_RETURN_IF_ERROR(CheckSource(source));
    std::vector<ValueId> ids(source.values.size());
    for (ValueId id = 0; id < ids.size(); ++id) ids[id] = IdOf(source.values[id]);
    batch_->own_examples_ = std::make_unique<std::map<Signature, ExampleSet>>();
    for (const auto& [signature, rows] : source.examples) {
      batch_->own_examples_->try_emplace(signature, signature.arity, rows, ids);
    }
    return absl::OkStatus();
  }

  absl::Status ResolveArguments() {
    for (uint32_t& code : flat_.binding_codes) code = ArgumentOf(code);
    std::vector<ValueId> ids;
    ids.reserve(flat_.constants.size());
    for (const Value& value : flat_.constants) ids.push_back(IdOf(ViewOf(value)));
    for (size_t i = 0; i < flat_.constant_positions.size(); ++i) {
      if (flat_.constant_positions[i] >= flat_.binding_codes.size()) {
        return Refuse(reason::kOffsetOutOfRange,
                      absl::StrCat("constant ", i, " lies outside the binding codes"));
      }
      if (flat_.constant_slots[i] >= ids.size()) {
        return Refuse(reason::kUnknownSlot, absl::StrCat("constant ", i, " has an unknown slot"));
      }
      flat_.binding_codes[flat_.constant_positions[i]] =
          ConstantArgument(ids[flat_.constant_slots[i]]);
    }
    return absl::OkStatus();
  }

  absl::Status MarkNegations() {
    if (!flat_.negated_atoms.empty()) batch_->negated_.resize(flat_.atom_slots.size());
    for (const uint32_t atom : flat_.negated_atoms) {
      if (atom >= flat_.atom_slots.size()) {
        return Refuse(reason::kOffsetOutOfRange,
                      absl::StrCat("negated atom ", atom, " lies outside the atoms"));
      }
      batch_->negated_[atom] = true;
    }
    return absl::OkStatus();
  }

  absl::Status GroupComparisons() {
    const std::vector<uint32_t>& rules = flat_.comparison_patterns;
    if (rules.empty()) return absl::OkStatus();
    if (!std::ranges::is_sorted(rules) || rules.back() >= flat_.size()) {
      return Refuse(reason::kOffsetOutOfRange,
                    "comparisons must name patterns of the batch, in ascending order");
    }
    std::vector<uint32_t>& starts = batch_->comparison_starts_;
    starts.resize(flat_.size() + 1);
    for (size_t i = 0; i < rules.size(); ++i) {
      const uint32_t offset = flat_.comparison_offsets[i];
      if (!Fits(offset, 2, flat_.binding_codes.size())) {
        return Refuse(reason::kOffsetOutOfRange, "a comparison lies outside the binding codes",
                      {rules[i]});
      }
      if (flat_.comparison_kinds[i] > FlatBatch::kEqual) {
        return Refuse(reason::kInvalidComparison, "a comparison has an unknown kind", {rules[i]});
      }
      batch_->comparisons_.push_back({flat_.binding_codes[offset], flat_.binding_codes[offset + 1],
                                      flat_.comparison_kinds[i] == FlatBatch::kEqual});
      ++starts[rules[i] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return absl::OkStatus();
  }

  absl::Status CheckRule(uint32_t rule) {
    const std::span<const Comparison> comparisons = batch_->comparisons(rule);
    const PatternShape shape{flat_.head_arities[rule], flat_.body_lengths[rule],
                             flat_.join_counts[rule], comparisons.size()};
    RULECOV_RETURN_IF_ERROR(CheckShape(shape, rule));
    if (!Fits(flat_.body_offsets[rule], shape.atoms, flat_.atom_slots.size())) {
      return Refuse(reason::kOffsetOutOfRange, "the body lies outside the atoms", {rule});
    }
    const uint64_t head = (1ULL << shape.head_arity) - 1;
    const uint64_t declared = head | ((1ULL << shape.join_variables) - 1) << kFirstJoin;
    uint64_t bound = 0;
    for (uint32_t position = 0; position < shape.atoms; ++position) {
      const uint32_t index = flat_.body_offsets[rule] + position;
      if (!IsResolved(index)) return RefuseAtom(rule, position);
      const RuleAtom atom = batch_->atom(rule, position);
      uint64_t used = 0;
      for (uint32_t i = 0; i < flat_.atom_arities[index]; ++i)
        used |= VariableBit(atom.arguments[i]);
      if ((used & ~declared) != 0) return RefuseVariable(used & ~declared, {rule, position});
      if (!atom.negated) bound |= used;
    }
    for (const Comparison& comparison : comparisons) {
      const uint64_t used = VariableBit(comparison.left) | VariableBit(comparison.right);
      if ((used & ~declared) != 0) return RefuseVariable(used & ~declared, {rule});
      if ((used & ~(comparison.equal ? head : head | bound)) != 0) {
        return Refuse(reason::kInvalidComparison,
                      comparison.equal
                          ? "an equality may compare only head positions and constants"
                          : "an inequality uses a variable that neither the head nor a positive "
                            "atom binds",
                      {rule});
      }
    }
    if (!flat_.head_slots.empty() && flat_.head_slots[rule] >= flat_.head_names.size()) {
      return Refuse(reason::kUnknownSlot,
                    absl::StrCat("unknown head slot ", flat_.head_slots[rule]), {rule});
    }
    switch (batch_->purpose_) {
      case CheckedBatch::Purpose::kCoverage:
        return PickExamples(rule);
      case CheckedBatch::Purpose::kMeasures:
        return PickHeadRelation(rule);
      case CheckedBatch::Purpose::kListing:
        return CheckListable(rule, head & ~bound);
    }
    std::unreachable();
  }

  absl::Status CheckListable(uint32_t rule, uint64_t unbound) const {
    if (flat_.head_arities[rule] + flat_.join_counts[rule] > kMaxPlanJoinVariables) {
      return Refuse(
          reason::kTooManyJoinVariables,
          absl::StrCat("listing allows ", kMaxPlanJoinVariables, " variables with the head's"),
          {rule});
    }
    // A position that equals a constant or a bound position is bound too.
    for (uint64_t before = 0; std::exchange(before, unbound) != unbound;) {
      for (const auto [left, right, equal] : batch_->comparisons(rule)) {
        if (equal && (VariableBit(left) & unbound) == 0) unbound &= ~VariableBit(right);
        if (equal && (VariableBit(right) & unbound) == 0) unbound &= ~VariableBit(left);
      }
    }
    if (unbound == 0) return absl::OkStatus();
    return Refuse(reason::kUnboundHead,
                  absl::StrCat("no positive atom binds argument ", std::countr_zero(unbound) + 1,
                               " of the head"),
                  {rule});
  }

  bool IsResolved(uint32_t atom) const {
    const uint32_t slot = flat_.atom_slots[atom];
    const uint32_t arity = flat_.atom_arities[atom];
    return slot < batch_->relations_.size() && batch_->relations_[slot] != nullptr &&
           batch_->relations_[slot]->arity() == arity &&
           Fits(flat_.binding_offsets[atom], arity, flat_.binding_codes.size());
  }

  // Says why IsResolved is false.
  absl::Status RefuseAtom(uint32_t rule, uint32_t position) const {
    const Place place{rule, position};
    const uint32_t atom = flat_.body_offsets[rule] + position;
    const uint32_t slot = flat_.atom_slots[atom];
    const uint32_t arity = flat_.atom_arities[atom];
    RULECOV_RETURN_IF_ERROR(CheckAtomArity(arity, rule, position));
    if (slot >= flat_.relations.size()) {
      return Refuse(reason::kUnknownSlot, absl::StrCat("unknown relation slot ", slot), place);
    }
    const std::string name = flat_.relations[slot].ToString();
    if (flat_.relations[slot].arity != arity) {
      return Refuse(reason::kArityMismatch, absl::StrCat(arity, " arguments for ", name), place);
    }
    if (batch_->relations_[slot] == nullptr) {
      return RefuseRelation(flat_.relations[slot], place);
    }
    return Refuse(reason::kOffsetOutOfRange, "the arguments lie outside the binding codes", place);
  }

  absl::Status RefuseRelation(const Signature& missing, const Place& place) const {
    const std::string hint = HintAmong(batch_->dataset_->relations(), missing);
    return Refuse(reason::kUnknownRelation,
                  absl::StrCat("unknown relation ", missing.ToString(), hint), place);
  }

  static absl::Status RefuseVariable(uint64_t undeclared, const Place& place) {
    if ((undeclared & VariableBit(kReservedCode)) != 0) {
      return Refuse(reason::kReservedBits, "a binding code sets a reserved bit", place);
    }
    if ((undeclared & (VariableBit(kHeadIndexTooLarge) | (VariableBit(kFirstJoin) - 1))) != 0) {
      return Refuse(reason::kHeadIndexOutOfRange, "a head position is past the head arity", place);
    }
    return Refuse(reason::kJoinIndexOutOfRange, "a join variable is past the join count", place);
  }

  Signature HeadOf(uint32_t rule) const {
    return {flat_.head_slots.empty() ? "" : flat_.head_names[flat_.head_slots[rule]],
            flat_.head_arities[rule]};
  }

  absl::Status PickHeadRelation(uint32_t rule) {
    const Signature head = HeadOf(rule);
    if (head.arity != 2) {
      return Refuse(reason::kArityMismatch,
                    absl::StrCat("measures need a head with 2 arguments, not ", head.arity),
                    {rule});
    }
    const Relation* relation = batch_->dataset_->FindRelation(head);
    if (relation == nullptr) return RefuseRelation(head, {rule});
    batch_->heads_.push_back(relation);
    return absl::OkStatus();
  }

  absl::Status PickExamples(uint32_t rule) {
    const auto head_of = [&](uint32_t index) {
      return std::pair(flat_.head_arities[index],
                       flat_.head_slots.empty() ? 0 : flat_.head_slots[index]);
    };
    if (rule > 0 && head_of(rule) == head_of(rule - 1)) {
      batch_->examples_.push_back(batch_->examples_.back());
      return absl::OkStatus();
    }
    const ExampleSet*& examples = examples_by_head_[head_of(rule)];
    if (examples == nullptr) {
      RULECOV_ASSIGN_OR_RETURN(examples, FindExamples(HeadOf(rule), rule));
    }
    batch_->examples_.push_back(examples);
    return absl::OkStatus();
  }

  absl::StatusOr<const ExampleSet*> FindExamples(const Signature& head, uint32_t rule) const {
    if (head.arity == 0) return &ExampleSet::Implicit();
    const auto& sets =
        batch_->has_own_examples() ? *batch_->own_examples_ : batch_->dataset_->examples();
    if (const ExampleSet* found = FindExampleSet(sets, head)) return found;
    if (!head.name.empty()) {
      return Refuse(
          reason::kUnknownExampleSet,
          absl::StrCat("there are no examples of ", head.ToString(), HintAmong(sets, head)),
          {rule});
    }
    const auto fits = [&](const auto& entry) { return entry.first.arity == head.arity; };
    const auto count = std::ranges::count_if(sets, fits);
    if (count == 1) return &std::ranges::find_if(sets, fits)->second;
    return Refuse(
        reason::kUnknownExampleSet,
        absl::StrCat("the head has no name, and ", count, " example sets have arity ", head.arity),
        {rule});
  }

  std::shared_ptr<CheckedBatch> batch_;
  FlatBatch& flat_;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, const ExampleSet*> examples_by_head_;
};

absl::StatusOr<std::shared_ptr<const CheckedBatch>> CheckedBatch::Check(
    FlatBatch flat, std::shared_ptr<const Dataset> dataset, const DataSource* own_examples) {
  return BatchChecker(std::move(flat), std::move(dataset), Purpose::kCoverage).Run(own_examples);
}

absl::StatusOr<std::shared_ptr<const CheckedBatch>> CheckedBatch::CheckForMeasures(
    FlatBatch flat, std::shared_ptr<const Dataset> dataset) {
  return BatchChecker(std::move(flat), std::move(dataset), Purpose::kMeasures).Run(nullptr);
}

absl::StatusOr<std::shared_ptr<const CheckedBatch>> CheckedBatch::CheckForListing(
    FlatBatch flat, std::shared_ptr<const Dataset> dataset) {
  return BatchChecker(std::move(flat), std::move(dataset), Purpose::kListing).Run(nullptr);
}

ValueView CheckedBatch::ValueOf(ValueId id) const {
  const Dictionary& dictionary = dataset_->dictionary();
  return id < dictionary.size() ? dictionary.ValueOf(id) : new_values_[id - dictionary.size()];
}

size_t CheckedBatch::bytes() const {
  size_t total = size() * (6 * sizeof(uint32_t) + sizeof(void*)) +
                 (3 * flat_.atom_slots.size() + flat_.binding_codes.size()) * sizeof(uint32_t) +
                 comparisons_.size() * 2 * sizeof(Comparison);
  if (own_examples_ != nullptr) {
    for (const auto& [signature, examples] : *own_examples_) total += examples.bytes();
  }
  return total;
}

}  // namespace rulecov
