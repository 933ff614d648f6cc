#include "core/plan/walks/walk_compiler.h"

#include <numeric>

namespace rulecov {

WalkStep WalkCompiler::Compile(std::span<const Factor> factors, VariableMask given,
                               uint64_t prechecked, VariableMask wanted) {
  factors_ = factors;
  levels_.clear();
  probes_.clear();
  latest_probes_.assign(factors.size(), kNoProbe);
  slot_count_ = 0;
  OrderVariables(given, wanted);

  for (uint32_t i = 0; i < factors.size(); ++i) {
    const Factor& factor = factors[i];
    const VariableMask known = factor.mask & given;
    if (!factor.node->is_rows()) {
      if (TimeComplete(factor) == 0) AddTestProbe(factor);
    } else if (HasSeveral(known) || (known != 0 && (i >= 64 || (prechecked >> i & 1) == 0))) {
      AddRowsProbe(factor, 0);
    }
  }
  WalkStep step{.lane_probe_count = static_cast<uint32_t>(probes_.size())};
  for (uint32_t depth = 0; depth < levels_.size(); ++depth) AddLevel(depth);
  LinkLevels(wanted);
  step.levels = levels_.data();
  step.level_count = levels_.size();
  step.probes = probes_.data();
  step.probe_count = probes_.size();
  return step;
}

// Greedy: next comes the variable that is expected to have the fewest values.
void WalkCompiler::OrderVariables(VariableMask given, VariableMask wanted) {
  VariableMask used = 0;
  VariableMask needed = wanted | body_.with_set;
  for (const Factor& factor : factors_) {
    needed |= factor.node->is_rows() ? used & factor.mask : factor.mask;
    used |= factor.mask;
  }
  // The others stand in one relation only, where any row with the right prefix supplies them.
  needed &= (used | wanted) & ~given;
  times_.fill(kNever);
  for (const uint32_t variable : BitsOf(given)) times_[variable] = 0;
  for (VariableMask bound = given; (needed & ~bound) != 0;) {
    uint32_t best = LowestBit(needed & ~bound);
    double fewest = std::numeric_limits<double>::infinity();
    for (const uint32_t variable : BitsOf(needed & ~bound)) {
      const double values = ExpectedValues(variable, bound);
      if (values < fewest) std::tie(fewest, best) = std::pair(values, variable);
    }
    levels_.push_back({.variable = static_cast<uint8_t>(best)});
    times_[best] = static_cast<uint8_t>(levels_.size());
    bound |= MaskOf(best);
  }
}

// The geometric mean of the values tried and the values that pass: both cost.
double WalkCompiler::ExpectedValues(uint32_t variable, VariableMask bound) const {
  const Node* set = body_.SetOf(variable);
  double domain = body_.WindowOf(variable, factors_).size;
  double tried = set != nullptr ? set->size : domain;
  double passing_share = 1;
  for (const Factor& factor : factors_) {
    if (!factor.Has(variable) || !factor.node->is_listable()) continue;
    const double distinct = factor.node->distinct(factor.DimensionOf(variable));
    double matches = factor.node->size;
    for (uint32_t i = 0; i < factor.node->arity; ++i) {
      if ((bound & MaskOf(factor.list[i])) != 0) matches /= factor.node->distinct(i);
    }
    matches = std::clamp(matches, 1.0, std::max(1.0, distinct));
    domain = std::max(domain, distinct);
    if (factor.node->is_rows()) tried = std::min(tried, matches);
    passing_share *= matches / domain;
  }
  const double passing = passing_share * (set != nullptr ? set->size : domain);
  // Beyond this, estimates that take columns for independent are seldom true.
  constexpr double kMostNarrowing = 16;
  // One value among many leaves the fewest rows for the later levels to search.
  return tried * std::clamp(passing, tried / kMostNarrowing, tried) / std::log2(domain + 2);
}

uint32_t WalkCompiler::TimeComplete(const Factor& factor) const {
  uint32_t latest = 0;
  for (const uint8_t variable : factor.arguments()) {
    if (times_[variable] != kNever) latest = std::max<uint32_t>(latest, times_[variable]);
  }
  return latest;
}

uint32_t WalkCompiler::CountBound(const Factor& factor, uint32_t time) const {
  return std::ranges::count_if(factor.arguments(),
                               [&](uint8_t variable) { return times_[variable] <= time; });
}

void WalkCompiler::AddLevel(uint32_t depth) {
  WalkLevel& level = levels_[depth];
  const uint32_t time = depth + 1;
  const Node* set = body_.SetOf(level.variable);
  level.set = set != nullptr ? set->bitmap.AsSet()
                             : SetView{nullptr, body_.WindowOf(level.variable, factors_)};
  level.set_size = set != nullptr ? static_cast<uint32_t>(set->size) : level.set.window.size;

  level.first_probe = probes_.size();
  const auto lists_values = [&](const Factor& factor) {
    return factor.Has(level.variable) && factor.node->is_rows();
  };
  for (const Factor& factor : factors_) {
    if (lists_values(factor) && CountBound(factor, time) > 1) AddRowsProbe(factor, time);
  }
  level.end_drivers = probes_.size();
  const bool has_driver = level.end_drivers > level.first_probe;
  for (const Factor& factor : factors_) {
    if (!lists_values(factor) || CountBound(factor, time) > 1) continue;
    // Looking ahead is wasted if the next level opens this relation anyway.
    if (!has_driver || CountBound(factor, time + 1) == 1) AddRowsProbe(factor, time);
  }
  if (!has_driver) level.end_drivers = probes_.size();
  for (const Factor& factor : factors_) {
    if (factor.node->is_rows() || TimeComplete(factor) != time) continue;
    if (factor.node->is_inequality()) {
      level.differs_from |= factor.mask & ~MaskOf(level.variable);
    } else {
      AddTestProbe(factor);
    }
  }
  level.end_probes = probes_.size();
}

void WalkCompiler::AddRowsProbe(const Factor& factor, uint32_t time) {
  const Node& node = *factor.node;
  std::array<uint8_t, kMaxAtomArity> storage;
  const std::span order = std::span(storage).first(node.arity);
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](uint8_t i) { return times_[factor.list[i]] << 8 | i; });
  WalkProbe probe{.kind = WalkProbe::Kind::kRows,
                  .negated = node.negated,
                  .length = static_cast<uint8_t>(CountBound(factor, time)),
                  .index = bench_.store.IndexOf(node, order.first(CountBound(factor, kNever - 1)))};
  for (uint32_t i = 0; i < probe.length; ++i) probe.variables[i] = factor.list[order[i]];
  // Only within one factor, since a thread with a share of the first level sees only some rows.
  uint16_t& latest = latest_probes_[&factor - factors_.data()];
  if (probe.length > 2 && latest != kNoProbe && probes_[latest].length + 1 == probe.length &&
      slot_count_ < WalkProbe::kSlots) {
    probe.from_slot = probes_[latest].to_slot = slot_count_++;
  }
  latest = probes_.size();
  probes_.push_back(probe);
}

void WalkCompiler::AddTestProbe(const Factor& factor) {
  const Node& node = *factor.node;
  if (node.kind == Node::Kind::kRows) return AddRowsProbe(factor, TimeComplete(factor));
  WalkProbe probe{.kind = node.is_bitmap()                 ? WalkProbe::Kind::kBitmap
                          : node.kind == Node::Kind::kSame ? WalkProbe::Kind::kSame
                                                           : WalkProbe::Kind::kConstant,
                  .negated = node.negated,
                  .length = node.arity,
                  .constant = node.constant,
                  .bitmap = node.bitmap};
  std::ranges::copy(factor.arguments(), probe.variables);
  probes_.push_back(probe);
}

// A level's context is the earlier levels that it, or any level that falls back to it, reads.
void WalkCompiler::LinkLevels(VariableMask wanted) {
  std::array<uint64_t, kMaxPlanJoinVariables> contexts{};
  uint64_t with_children = 0;
  for (uint32_t depth = levels_.size(); depth-- > 0;) {
    WalkLevel& level = levels_[depth];
    uint64_t& context = contexts[depth];
    for (const Factor& factor : factors_) {
      if (!factor.Has(level.variable)) continue;
      for (const uint8_t variable : factor.arguments()) {
        if (times_[variable] > 0 && times_[variable] <= depth) {
          context |= uint64_t{1} << (times_[variable] - 1);
        }
      }
    }
    level.parent = static_cast<int16_t>(std::bit_width(context) - 1);
    level.memo_variable = WalkLevel::kNoMemo;
    if (level.parent < 0) continue;
    contexts[level.parent] |= context & ~(uint64_t{1} << level.parent);
    with_children |= uint64_t{1} << level.parent;
    // The first level never repeats a value, and a last level is as quick to search as to recall
    // unless all its values are wanted.
    const bool is_slow =
        (with_children >> depth & 1) != 0 || (wanted & MaskOf(level.variable)) != 0;
    if (!HasSeveral(context) && level.parent > 0 && is_slow) {
      level.memo_variable = levels_[level.parent].variable;
    }
  }
  if (!HasSeveral(wanted)) return;
  // Each combination counts, so no level up to the last wanted one may be skipped.
  for (uint32_t depth = 0; wanted != 0; wanted &= ~MaskOf(levels_[depth++].variable)) {
    levels_[depth].parent = static_cast<int16_t>(depth - 1);
    levels_[depth].memo_variable = WalkLevel::kNoMemo;
  }
}

}  // namespace rulecov
