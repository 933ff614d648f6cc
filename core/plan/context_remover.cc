#include "core/plan/context_remover.h"

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"

namespace rulecov {
namespace {

// In dense data the lanes serve a shared context well, and a binary relation has none to lose.
bool MayRepeatContext(const Factor& factor) {
  const Node& node = *factor.node;
  return node.is_rows() && node.arity > 1 && node.origin->arity > 2 && node.origin->is_sparse;
}

uint64_t NameOfColumns(uint32_t owner, uint32_t key, uint32_t context) {
  return uint64_t{owner} << 32 | key << 8 | context;
}

}  // namespace

void ContextRemover::Run() {
  if (std::ranges::none_of(body_.open, MayRepeatContext)) return;
  VariableMask used = body_.with_set | body_.outputs;
  VariableMask repeated = 0;
  for (const Factor& factor : body_.open) {
    if (MayRepeatContext(factor)) repeated |= (used | kHeadVariables) & factor.mask;
    used |= factor.mask;
  }
  for (const uint32_t context : BitsOf(repeated)) Remove(context, used);
}

void ContextRemover::Remove(uint32_t context, VariableMask& used) {
  witnesses_.clear();
  absl::InlinedVector<Factor*, kMaxOperands> pending;
  for (Factor& factor : body_.open) {
    if (factor.Has(context) && MayRepeatContext(factor)) pending.push_back(&factor);
  }
  while (!pending.empty() && (~used & kJoinVariables) != 0) {
    const auto implied =
        std::ranges::find_if(pending, [&](Factor* factor) { return IsImplied(*factor, context); });
    // If none follows from the witnesses, one keeps the context and may vouch for the others.
    const auto next = implied != pending.end() ? implied : pending.begin();
    Factor& factor = **next;
    witnesses_.push_back(factor);
    if (implied != pending.end()) {
      const uint32_t fresh = LowestBit(~used & kJoinVariables);
      used |= MaskOf(fresh);
      factor.list[factor.DimensionOf(context)] = static_cast<uint8_t>(fresh);
      factor.mask ^= MaskOf(context) | MaskOf(fresh);
    }
    pending.erase(next);
  }
}

bool ContextRemover::IsImplied(const Factor& factor, uint32_t context) {
  const auto columns_of = [&](const Factor& owner, uint32_t key) {
    const Node& node = *owner.node;
    const uint32_t key_column = node.OriginColumn(owner.DimensionOf(key));
    const uint32_t context_column = node.OriginColumn(owner.DimensionOf(context));
    return ColumnPair{node.origin->relation->column(key_column),
                      node.origin->relation->column(context_column),
                      NameOfColumns(node.origin->id, key_column, context_column)};
  };
  const ExampleSet& examples = body_.example_bitmaps->examples();
  for (const uint32_t key : BitsOf(factor.mask & ~MaskOf(context))) {
    if (IsHead(key) && IsHead(context) &&
        Agree({examples.column(key), examples.column(context),
               NameOfColumns(body_.example_bitmaps->id(), key, context)},
              columns_of(factor, key))) {
      return true;
    }
    for (const Factor& witness : witnesses_) {
      if (witness.Has(key) && Agree(columns_of(witness, key), columns_of(factor, key))) return true;
    }
  }
  return false;
}

// Whether each key of `known` has one context, and `other` gives it no different one.
bool ContextRemover::Agree(const ColumnPair& known, const ColumnPair& other) {
  const std::pair name(known.name, other.name);
  if (const auto found = agreements_.find(name); found != agreements_.end()) return found->second;
  // Every selection from the two relations shares the answer.
  const double work =
      (known.keys.size() + other.keys.size()) * kWorkPerHashedRow * kStoredShare * kStoredShare;
  if (!bench_.allowance.Admits({work}, absl::HashOf(name))) return false;
  Charge for_contexts(bench_.executor.memory());
  absl::flat_hash_map<ValueId, ValueId> contexts;
  bool agree = true;
  for (size_t row = 0; row < known.keys.size() && agree; ++row) {
    const ValueId context = known.contexts[row];
    for_contexts.MakeRoomIn(contexts);
    agree = contexts.try_emplace(known.keys[row], context).first->second == context;
  }
  for (size_t row = 0; row < other.keys.size() && agree; ++row) {
    const auto found = contexts.find(other.keys[row]);
    agree = found == contexts.end() || found->second == other.contexts[row];
  }
  charge_.MakeRoomIn(agreements_);
  return agreements_[name] = agree;
}

}  // namespace rulecov
