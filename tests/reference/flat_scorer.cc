#include "tests/reference/flat_scorer.h"

#include <algorithm>

namespace rulecov {

FlatRule FlatRuleOf(const CheckedBatch& batch, size_t rule) {
  FlatRule flat{.head_arity = batch.examples(rule).arity()};
  for (const bool negated : {false, true}) {
    for (uint32_t position = 0; position < batch.atom_count(rule); ++position) {
      const RuleAtom atom = batch.atom(rule, position);
      if (atom.negated != negated) continue;
      const IndexView& rows = atom.relation->indexes().front().view();
      FlatAtom& target = flat.atoms[flat.atom_count++];
      target.relation = {rows.block, rows.rows, rows.arity};
      std::copy_n(atom.arguments, rows.arity, target.arguments);
    }
    if (!negated) flat.positive_count = flat.atom_count;
  }
  flat.comparison_count = batch.comparisons(rule).size();
  std::ranges::copy(batch.comparisons(rule), flat.comparisons);
  return flat;
}

bool FlatCovers(const CheckedBatch& batch, size_t rule, uint32_t example) {
  const FlatRule flat = FlatRuleOf(batch, rule);
  const ExampleSet& examples = batch.examples(rule);
  return FlatWalk(flat).Covers(examples.block().data() + example, examples.stride());
}

CoverageCounts FlatCoverage(const CheckedBatch& batch, size_t rule) {
  const FlatRule flat = FlatRuleOf(batch, rule);
  const ExampleSet& examples = batch.examples(rule);
  FlatWalk walk(flat);
  CoverageCounts counts;
  for (uint32_t example = 0; example < examples.size(); ++example) {
    if (!walk.Covers(examples.block().data() + example, examples.stride())) continue;
    ++(example < examples.positives() ? counts.positives : counts.negatives);
  }
  return counts;
}

}  // namespace rulecov
