#include "core/plan/bitmaps/eliminator.h"

#include "absl/hash/hash.h"
#include "core/plan/bitmaps/product_planner.h"

namespace rulecov {
namespace {

// Below this density, a walk loses more by testing a bitmap's values than the bitmap saved.
constexpr double kLeastDensityToWalk = 0.25;
// Where rules share little, a product is charged up to this many times its work.
constexpr double kMostMarkup = 8;
// So many products are taken to be reused from the start, since the first rules cannot show it.
constexpr double kAssumedReuses = 32;
// A row of this many lanes is one vector operation, and writing it costs as much as several.
constexpr float kLanesPerVector = 512;
constexpr float kOperationsPerWrittenRow = 4;
// Where combinations of head values are fewer than this share of the examples, a bitmap over them
// is the smaller one.
constexpr float kMostHeadCellsPerExample = 0.25;

}  // namespace

Outcome Eliminator::Run() { return Reduce(true); }

Outcome Eliminator::FoldLeaves() { return Reduce(false); }

bool Eliminator::LeftSparseBitmaps() const {
  const auto needs_search = [&](const Factor& factor) {
    return (factor.mask & ~body_.outputs) != 0;
  };
  if (std::ranges::none_of(body_.open, needs_search)) return false;
  return std::ranges::any_of(body_.open, [](const Factor& factor) {
    return factor.node->is_bitmap() &&
           (!factor.node->size_is_exact || factor.node->density() < kLeastDensityToWalk);
  });
}

Outcome Eliminator::Reduce(bool cycles_too) {
  if (bench_.strategy == Strategy::kWalk) return Outcome::kDone;
  VariableMask declined = body_.outputs;
  while (!body_.open.empty()) {
    VariableMask stuck = declined;
    VariableUse use;
    for (const Factor& factor : body_.open) {
      use.Add(factor.mask);
      if (!factor.node->is_listable() || factor.node->arity == 1) stuck |= factor.mask;
    }
    if ((use.used & kJoinVariables) == 0) return SolveHeadFactors();
    const VariableMask shared = ~kJoinVariables | use.repeated | stuck;

    const auto leaf = std::ranges::find_if(body_.open, [&](const Factor& factor) {
      return (factor.mask & ~shared) != 0 && !HasSeveral(factor.mask & shared) &&
             (factor.node->arity == 2 || factor.node->is_rows());
    });
    Move outcome;
    if (leaf != body_.open.end()) {
      const VariableMask tried = leaf->mask & ~shared;
      outcome = FoldLeaf(leaf - body_.open.begin(), shared);
      if (!outcome) declined |= tried;
    } else if (outcome = MergeParallel(); !outcome) {
      const VariableMask candidates = use.used & kJoinVariables & ~stuck;
      if (candidates == 0 || !cycles_too) return SolveHeadFactors();
      const uint32_t variable = CheapestVariable(candidates);
      outcome = Eliminate(variable, shared);
      if (!outcome) declined |= MaskOf(variable);
    }
    if (outcome == Outcome::kNoSolution) return *outcome;
  }
  return Outcome::kDone;
}

Eliminator::Move Eliminator::FoldLeaf(uint32_t index, VariableMask shared) {
  const Factor& leaf = body_.open[index];
  const uint32_t variable = LowestBit((leaf.mask & shared) != 0 ? leaf.mask & shared : leaf.mask);
  const Node* set = Fold(leaf, variable);
  if (set == nullptr) return std::nullopt;
  body_.with_set &= ~leaf.mask | MaskOf(variable);
  RemoveFactor(body_.open, index);
  return body_.AddSet(set, variable);
}

const Node* Eliminator::Fold(const Factor& factor, uint32_t variable) {
  const Node& node = *factor.node;
  const uint32_t dimension = factor.DimensionOf(variable);
  const VariableMask eliminated = factor.mask & ~MaskOf(variable);
  const Node* wanted = nullptr;
  // Narrowing to the examples' values pays once it leaves out half of the rest.
  if (IsHead(variable) && node.is_rows() &&
      2.0F * body_.example_bitmaps->examples().stats(variable).distinct <
          node.distinct(dimension)) {
    wanted = body_.example_bitmaps->Values(variable);
    if (wanted->empty()) return wanted;
  }
  const uint32_t wanted_id = wanted != nullptr ? wanted->id : 0;
  const auto set_id = [&](uint32_t i) {
    const Node* set = i == dimension ? nullptr : body_.SetOf(factor.list[i]);
    return set != nullptr ? set->id : 0;
  };
  const auto find_or_make = [&](const auto& key) {
    if (const Node* known = bench_.store.Find(key)) return known;
    Shape kept;
    kept.Add(variable);
    const Node* made = Make({&factor, 1}, eliminated, kept, wanted, absl::HashOf(key));
    return made != nullptr ? bench_.store.Remember(key, made) : nullptr;
  };
  if (node.arity == 2) {
    return find_or_make(
        ShortKey(Operation::kFold, dimension, node.id, set_id(1 - dimension), wanted_id));
  }
  std::array<uint32_t, 4 + kMaxAtomArity> key{static_cast<uint32_t>(Operation::kFold), dimension,
                                              node.id, wanted_id};
  for (uint32_t i = 0; i < node.arity; ++i) key[4 + i] = set_id(i);
  return find_or_make(LongKey(key.data(), 4 + node.arity));
}

// In sparse data most cycles are two atoms over the same variables. Their merged rows are few.
//   e(A,B), \+ f(B,A)  ->  rows(A,B)
Eliminator::Move Eliminator::MergeParallel() {
  for (Factor& rows : body_.open) {
    if (!rows.node->is_rows() ||
        !(rows.node->is_sparse || bench_.strategy == Strategy::kSemiJoin)) {
      continue;
    }
    for (const Factor& test : body_.open) {
      const Node& node = *test.node;
      if (&test == &rows || (test.mask & ~rows.mask) != 0 || (test.mask & kJoinVariables) == 0 ||
          node.kind != Node::Kind::kRows || node.arity > NodeStore::kMaxTestArity) {
        continue;
      }
      // Of two equal partners, the smaller is the one to go through.
      if (test.mask == rows.mask && node.is_rows() && node.is_sparse &&
          std::pair(node.size, node.id) < std::pair(rows.node->size, rows.node->id)) {
        continue;
      }
      const ShortKey key = NodeStore::KeyOfWhereHolds(rows, test);
      const double work = rows.node->size * kWorkPerMergedRow * kStoredShare;
      if (!bench_.store.Has(key) && !bench_.allowance.Admits({work}, absl::HashOf(key))) continue;
      rows.node = bench_.store.WhereHolds(rows, test);
      if (rows.node->empty()) return Outcome::kNoSolution;
      RemoveFactor(body_.open, &test - body_.open.data());
      return Outcome::kDone;
    }
  }
  return std::nullopt;
}

uint32_t Eliminator::CheapestVariable(VariableMask candidates) const {
  if (!HasSeveral(candidates)) return LowestBit(candidates);
  std::array<float, kVariableCount> widths;
  std::array<VariableMask, kVariableCount> neighbours;
  VariableMask seen = 0;
  for (const Factor& factor : body_.open) {
    if (!factor.node->is_listable()) continue;
    for (uint32_t i = 0; i < factor.node->arity; ++i) {
      const uint32_t variable = factor.list[i];
      const auto width = static_cast<float>(factor.node->window(i).size);
      const bool is_new = (seen & MaskOf(variable)) == 0;
      widths[variable] = is_new ? width : std::min(widths[variable], width);
      neighbours[variable] = is_new ? factor.mask : neighbours[variable] | factor.mask;
    }
    seen |= factor.mask;
  }
  const auto example_count = static_cast<float>(body_.example_bitmaps->examples().size());
  uint32_t best = LowestBit(candidates);
  float least = std::numeric_limits<float>::infinity();
  for (const uint32_t variable : BitsOf(candidates)) {
    float join_cells = 1;
    float head_cells = 1;
    float widest = 1;
    for (const uint32_t other : BitsOf(neighbours[variable] & ~MaskOf(variable))) {
      ((MaskOf(other) & kJoinVariables) != 0 ? join_cells : head_cells) *= widths[other];
      widest = std::max(widest, widths[other]);
    }
    if (DependsOnExamples(neighbours[variable]) &&
        head_cells > example_count * kMostHeadCellsPerExample) {
      head_cells = example_count;
      widest = example_count;
    }
    const Node* set = body_.SetOf(variable);
    const float values = set != nullptr ? std::min(set->size, widths[variable]) : widths[variable];
    const float work = (values + kOperationsPerWrittenRow) * join_cells * head_cells *
                       (1 / widest + 1 / kLanesPerVector);
    if (work < least) std::tie(least, best) = std::pair(work, variable);
  }
  return best;
}

Eliminator::Move Eliminator::Eliminate(uint32_t variable, VariableMask shared) {
  bucket_.clear();
  MoveFactorsWith(MaskOf(variable), body_.open, bucket_);
  VariableMask used = 0;
  for (const Factor& factor : bucket_) used |= factor.mask;
  // A scan drops all of a relation's private columns in one pass.
  const bool is_scan = bucket_.size() == 1 && bucket_[0].node->is_rows();
  const VariableMask eliminated = is_scan ? used & ~shared : MaskOf(variable);

  Shape kept;
  const bool by_examples = DependsOnExamples(used);
  const LongKey key = key_.Of(Operation::kEliminate, by_examples ? body_.example_bitmaps->id() : 0,
                              bucket_, body_, eliminated, kept);
  const Node* node = bench_.store.Find(key);
  ++(node != nullptr ? bitmaps_reused_ : bitmaps_wanted_);
  if (node == nullptr) {
    if (kept.mask == (used & ~eliminated)) {
      node = Make(bucket_, eliminated, kept, nullptr, absl::HashOf(key));
    }
    if (node == nullptr) {
      for (const Factor& factor : bucket_) body_.open.push_back(factor);
      return std::nullopt;
    }
    bench_.store.Remember(key, node);
  }
  body_.with_set &= ~eliminated;
  const bool lifted = by_examples && (node->over_examples || node->arity == 1);
  return body_.Add((lifted ? Shape::OverExamples(kept.arguments()) : kept).Of(node));
}

// Projects the AND of `factors` onto `kept`, by a scan or a product, whichever costs less.
const Node* Eliminator::Make(std::span<const Factor> factors, VariableMask eliminated,
                             const Shape& kept, const Node* wanted, size_t name) {
  const Factor& first = factors.front();
  SemiJoin scan{first.node};
  Cost scan_cost = Cost::Impossible();
  if (factors.size() == 1 && first.node->is_rows() && kept.arity <= kMaxDimensions) {
    for (uint32_t i = 0; i < first.node->arity; ++i) {
      scan.sets[i] = kept.Has(first.list[i]) ? wanted : body_.SetOf(first.list[i]);
    }
    for (const uint8_t variable : kept.arguments()) {
      scan.kept[scan.kept_count++] = first.DimensionOf(variable);
    }
    scan_cost = BitmapMaker::CostOf(scan);
  }
  Product product;
  if (bench_.strategy != Strategy::kSemiJoin && bench_.strategy != Strategy::kSweep &&
      !HasSeveral(eliminated) && (eliminated & kJoinVariables) != 0) {
    product = CheapestProduct(factors, LowestBit(eliminated), kept, bench_);
  }
  if (kept.arity > 1) {
    // Where rules share little, a bitmap has to pay for itself, and for its memory, in one rule.
    product.cost.work *=
        std::clamp(bitmaps_wanted_ / (bitmaps_reused_ + kAssumedReuses), 1.0, kMostMarkup);
  }
  const bool prefer_product =
      bench_.strategy == Strategy::kProducts || product.cost.work < scan_cost.work;
  if (prefer_product && bench_.allowance.Admits(product.cost, name)) {
    return RunProduct(product, bench_);
  }
  return bench_.allowance.Admits(scan_cost, name) ? bench_.bitmaps.Run(scan) : nullptr;
}

// Looks up relations over head variables alone in a bitmap, where that beats probing their index.
Outcome Eliminator::SolveHeadFactors() {
  for (uint32_t i = body_.open.size(); i-- > 0;) {
    const Factor factor = body_.open[i];
    if ((factor.mask & kJoinVariables) != 0 || !factor.node->is_rows() ||
        factor.node->arity > kMaxDimensions ||
        !bench_.allowance.Admits(body_.example_bitmaps->CostOfLift(factor), factor.node->id)) {
      continue;
    }
    RemoveFactor(body_.open, i);
    RULECOV_RETURN_UNLESS_DONE(body_.Add(body_.example_bitmaps->Lift(factor)));
  }
  return Outcome::kDone;
}

}  // namespace rulecov
