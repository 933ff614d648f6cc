#include "core/plan/body_reader.h"

#include "absl/hash/hash.h"

namespace rulecov {
namespace {

// `bound` are the variables that do not belong to the atom alone.
Factor SelectionOf(const RuleAtom& atom, VariableMask bound, NodeStore& store) {
  Shape shape;
  Shape locals;
  std::array<Argument, kMaxAtomArity> selection;
  for (uint32_t i = 0; i < atom.relation->arity(); ++i) {
    const Argument argument = atom.arguments[i];
    if (IsConstant(argument)) {
      selection[i] = argument;
      continue;
    }
    const bool is_local = (bound & MaskOf(argument)) == 0;
    Shape& group = is_local ? locals : shape;
    if (!group.Has(argument)) group.Add(argument);
    selection[i] = group.DimensionOf(argument) + (is_local ? NodeStore::kFirstLocal : 0);
  }
  return shape.Of(store.Selection(
      *atom.relation, std::span(selection).first(atom.relation->arity()), atom.negated));
}

// Adds the atom's variables to `bound`. The factor is built in place, since copying it straight
// after its bytes are written stalls the processor for longer than the rest takes.
Outcome AddPositive(const RuleAtom& atom, Workbench& bench, VariableMask& bound) {
  Factor& factor = bench.body.open.emplace_back();
  const uint32_t arity = atom.relation->arity();
  VariableMask mask = 0;
  uint32_t plain = 0;
  for (; plain < arity; ++plain) {
    const Argument argument = atom.arguments[plain];
    if (IsConstant(argument) || (mask & MaskOf(argument)) != 0) break;
    mask |= MaskOf(argument);
    factor.list[plain] = static_cast<uint8_t>(argument);
  }
  if (plain == arity) {
    factor.mask = mask;
    factor.node = bench.store.Stored(*atom.relation);
  } else {
    factor = SelectionOf(atom, ~VariableMask{0}, bench.store);
  }
  bound |= factor.mask;

  const Node* node = factor.node;
  if (node->empty()) return Outcome::kNoSolution;
  if (node->arity > 1) return Outcome::kDone;
  if (node->arity == 1 && node->with_lanes[0] == nullptr &&
      !bench.allowance.Admits(BitmapMaker::CostWithLanes(*node, 0), node->id)) {
    return Outcome::kDone;
  }
  const uint32_t variable = factor.list[0];
  bench.body.open.pop_back();
  return node->arity == 0 ? Outcome::kDone
                          : bench.body.AddSet(bench.bitmaps.WithLanes(node, 0), variable);
}

// Adds a negation or comparison, as a bitmap over its variables' windows if that is cheap.
Outcome AddTest(Factor factor, Workbench& bench) {
  const Node& node = *factor.node;
  if (node.empty()) return Outcome::kDone;
  if (node.arity == 0) return Outcome::kNoSolution;
  if (node.arity > kMaxDimensions || bench.strategy == Strategy::kWalk ||
      bench.strategy == Strategy::kSweep) {
    return bench.body.Add(factor);
  }
  Layout layout{node.arity};
  std::array<uint32_t, 2 + 2 * kMaxDimensions> key{static_cast<uint32_t>(Operation::kRestrict),
                                                   node.id};
  for (uint32_t i = 0; i < node.arity; ++i) {
    layout.windows[i] = bench.body.WindowOf(factor.list[i], bench.body.open);
    key[2 + 2 * i] = layout.windows[i].first;
    key[3 + 2 * i] = layout.windows[i].size;
  }
  layout = layout.WithWidestLanes();
  const Cost cost{BitmapWork(layout.words()) + node.size * kStoredShare, layout.words()};
  if (const Node* known = bench.store.Find(key)) {
    factor.node = known;
  } else if (bench.allowance.Admits(cost, absl::HashOf(key))) {
    factor.node = bench.store.Remember(key, bench.bitmaps.Restrict(node, layout));
  }
  return bench.body.Add(factor);
}

// Applies an inequality without a factor of its own, if its sides can never meet or one relation
// holds both. That keeps it from turning a tree into a cycle. Returns whether it could.
bool AbsorbInequality(const Comparison& inequality, Workbench& bench) {
  Body& body = bench.body;
  const Window right = IsConstant(inequality.right) ? Window{ConstantOf(inequality.right), 1}
                                                    : body.WindowOf(inequality.right, body.open);
  if (body.WindowOf(inequality.left, body.open).Intersect(right).size == 0) return true;
  if (IsConstant(inequality.right) || bench.strategy == Strategy::kWalk) return false;
  for (Factor& factor : body.open) {
    if (!factor.node->is_rows() || !factor.Has(inequality.left) || !factor.Has(inequality.right)) {
      continue;
    }
    const Node* unequal = bench.store.WhereUnequal(
        *factor.node, factor.DimensionOf(inequality.left), factor.DimensionOf(inequality.right));
    if (unequal->empty()) return false;
    factor.node = unequal;
    return true;
  }
  return false;
}

Outcome AddComparison(Comparison comparison, Workbench& bench) {
  if (IsConstant(comparison.left)) std::swap(comparison.left, comparison.right);
  if (IsConstant(comparison.left) || comparison.left == comparison.right) {
    const bool holds = (comparison.left == comparison.right) == comparison.equal;
    return holds ? Outcome::kDone : Outcome::kNoSolution;
  }
  if (!comparison.equal && AbsorbInequality(comparison, bench)) return Outcome::kDone;
  Shape shape;
  shape.Add(comparison.left);
  const bool with_constant = IsConstant(comparison.right);
  if (!with_constant) shape.Add(comparison.right);
  const ShortKey key(Operation::kComparison, comparison.equal,
                     with_constant ? comparison.right : 0);
  const Node* node = bench.store.Find(key);
  if (node == nullptr) {
    node = bench.store.Remember(
        key, bench.store.Add({.kind = with_constant ? Node::Kind::kConstant : Node::Kind::kSame,
                              .arity = static_cast<uint8_t>(shape.arity),
                              .negated = !comparison.equal,
                              .constant = with_constant ? ConstantOf(comparison.right) : 0,
                              .size = 1}));
  }
  return AddTest(shape.Of(node), bench);
}

}  // namespace

Outcome ReadBody(const RuleBody& rule, Workbench& bench) {
  VariableMask bound = kHeadVariables;
  uint64_t negated = 0;
  for (uint32_t position = 0; position < rule.atoms.size(); ++position) {
    const RuleAtom& atom = rule.atoms[position];
    if (atom.negated) {
      negated |= uint64_t{1} << position;
      continue;
    }
    RULECOV_RETURN_UNLESS_DONE(AddPositive(atom, bench, bound));
  }
  for (const uint32_t position : BitsOf(negated)) {
    RULECOV_RETURN_UNLESS_DONE(
        AddTest(SelectionOf(rule.atoms[position], bound, bench.store), bench));
  }
  for (const Comparison& comparison : rule.comparisons) {
    RULECOV_RETURN_UNLESS_DONE(AddComparison(comparison, bench));
  }
  return Outcome::kDone;
}

}  // namespace rulecov
