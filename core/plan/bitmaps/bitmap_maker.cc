#include "core/plan/bitmaps/bitmap_maker.h"

#include "absl/container/inlined_vector.h"

namespace rulecov {
namespace {

// How a semi-join finds its rows: all of them, or those of one dimension's set.
struct RowSource {
  static constexpr uint32_t kAll = ~0U;

  uint32_t driver = kAll;
  double work = 0;
  double passing = 0;
};

double ShareIn(const Node& rows, uint32_t dimension, const Node& set) {
  return std::min(1.0F, set.size / rows.distinct(dimension));
}

RowSource CheapestRowSource(const SemiJoin& join) {
  const Node& rows = *join.rows;
  uint32_t filters = 0;
  double passing = rows.size;
  for (uint32_t i = 0; i < rows.arity; ++i) {
    if (join.sets[i] == nullptr) continue;
    ++filters;
    passing *= ShareIn(rows, i, *join.sets[i]);
  }
  if (filters > kMaxOperands) return {.work = Cost::Impossible().work};
  const bool vectorised = join.kept_count == 1;
  RowSource best{RowSource::kAll,
                 vectorised
                     ? rows.size * kWorkPerVectorLookup * filters + passing * kWorkPerRowIntoSet
                     : rows.size * kWorkPerScalarLookup * filters + passing * kWorkPerScatteredRow,
                 passing};
  for (uint32_t i = 0; i < rows.arity; ++i) {
    const Node* set = join.sets[i];
    if (set == nullptr) continue;
    const double work = set->bitmap.row_words + set->size * kWorkPerIndexLookup +
                        rows.size * ShareIn(rows, i, *set) *
                            (vectorised ? filters * kWorkPerRowIntoSet : 1 + kWorkPerScatteredRow);
    if (work < best.work) best = {i, work, passing};
  }
  return best;
}

Layout LayoutOf(const SemiJoin& join) {
  Layout layout{join.kept_count};
  for (uint32_t i = 0; i < join.kept_count; ++i) {
    layout.windows[i] = join.rows->window(join.kept[i]);
    if (const Node* set = join.sets[join.kept[i]]) {
      layout.windows[i] = layout.windows[i].Intersect(set->window(0));
    }
  }
  return layout.WithWidestLanes();
}

}  // namespace

Layout Layout::Of(const Node& node, uint32_t lane_dimension) {
  RULECOV_REQUIRE(node.is_listable() && node.arity <= kMaxDimensions);
  Layout layout{node.arity, lane_dimension};
  for (uint32_t i = 0; i < node.arity; ++i) layout.windows[i] = node.window(i);
  return layout;
}

Layout Layout::WithWidestLanes() const {
  Layout layout = *this;
  for (uint32_t i = 0; i < arity; ++i) {
    if (windows[i].size > windows[layout.lane_dimension].size) layout.lane_dimension = i;
  }
  return layout;
}

double Layout::rows() const {
  double count = 1;
  for (uint32_t i = 0; i < arity; ++i) count *= i == lane_dimension ? 1 : windows[i].size;
  return count;
}

double GatherWork(const Layout& out) {
  return out.rows() *
         (kWorkPerGatheredRow + kWorkPerVectorLookup * out.windows[out.lane_dimension].size);
}

Node BitmapMaker::Start(const Layout& layout) {
  Node node{.arity = static_cast<uint8_t>(layout.arity), .wave = 1};
  BitmapView& bitmap = node.bitmap;
  bitmap.dimensions = layout.arity;
  bitmap.lane_dimension = layout.lane_dimension;
  bitmap.row_words = WordCount(layout.windows[layout.lane_dimension]);
  uint32_t words = bitmap.row_words;
  for (uint32_t i = layout.arity; i-- > 0;) {
    bitmap.windows[i] = layout.windows[i];
    if (i == layout.lane_dimension) continue;
    bitmap.strides[i] = words;
    words *= layout.windows[i].size;
  }
  bitmap.words = executor_.Allocate(words);
  return node;
}

const Node* BitmapMaker::Filled(Window window) {
  if (window.size == 0) return store_.empty();
  const ShortKey key(Operation::kFilled, 0, window.first, window.size);
  if (const Node* known = store_.Find(key)) return known;
  Node node = Start(Layout::OfSet(window));
  node.size = window.size;
  ScanStep step{.complement = true};
  return store_.Remember(key, Finish(node, step, {}, node.bitmap.row_words));
}

const Node* BitmapMaker::Copy(Window window, std::span<const Word> words) {
  const Node* filled = Filled(window);
  if (filled->empty()) return filled;
  Node node = Start(Layout::OfSet(window));
  node.size = filled->size;
  ProductStep step{.values = {0, 1}, .tag_count = 2, .operand_count = 2};
  step.operands[0].words = filled->bitmap.words;
  step.operands[1].words = static_cast<const Word*>(
      executor_.Stage(std::as_bytes(words.subspan(FirstWord(window), WordCount(window)))));
  return Finish(node, step, std::array{filled}, BitmapWork(node.bitmap.row_words));
}

const Node* BitmapMaker::And(const Node* first, const Node* second) {
  if (first == second) return first;
  if (first->id > second->id) std::swap(first, second);
  const ShortKey key(Operation::kAnd, 0, first->id, second->id);
  if (const Node* known = store_.Find(key)) return known;
  const Window window = first->window(0).Intersect(second->window(0));
  if (window.size == 0) return store_.empty();
  Node node = Start(Layout::OfSet(window));
  node.size = std::min(first->size, second->size) / 2;
  ProductStep step{.values = {0, 1}, .tag_count = 2, .operand_count = 2};
  step.operands[0].words = first->bitmap.AsSet().From(window);
  step.operands[1].words = second->bitmap.AsSet().From(window);
  return store_.Remember(
      key, Finish(node, step, std::array{first, second}, BitmapWork(node.bitmap.row_words)));
}

const Node* BitmapMaker::IfAny(const Node* set, const Node* result) {
  if (set->size_is_exact || result->empty()) return set->empty() ? set : result;
  const ShortKey key(Operation::kAny, 0, set->id, result->id);
  if (const Node* known = store_.Find(key)) return known;
  // Through a set of one value, so that the work is the sum of the two sizes, not their product.
  if (set->window(0).size > 1 && result->window(0).size > 1) set = IfAny(set, Filled({0, 1}));
  Node node = Start(Layout::OfSet(result->window(0)));
  node.size = result->size;
  ProductStep step{.values = set->window(0), .tag_count = 1, .operand_count = 2};
  step.operands[0].words = result->bitmap.words;
  step.operands[1].words = set->bitmap.words;
  return store_.Remember(
      key, Finish(node, step, std::array{set, result}, node.bitmap.row_words + set->size));
}

uint32_t BitmapMaker::HandiestLaneDimension(const Node& node) {
  if (node.is_bitmap()) return node.bitmap.lane_dimension;
  for (uint32_t lane_dimension = 0; lane_dimension < node.arity; ++lane_dimension) {
    if (node.with_lanes[lane_dimension] != nullptr) return lane_dimension;
  }
  return Layout::Of(node, 0).WithWidestLanes().lane_dimension;
}

Cost BitmapMaker::CostWithLanes(const Node& node, uint32_t lane_dimension) {
  if (node.with_lanes[lane_dimension] != nullptr) return {};
  const Layout layout = Layout::Of(node, lane_dimension);
  const double words = layout.words();
  if (node.is_bitmap()) return {GatherWork(layout) * kCopiedShare, words};
  // A bitmap that is nearly all zeros slows whatever reads it, so it gets no discount.
  return {
      (BitmapWork(words) + node.size * kWorkPerScatteredRow) * (node.is_sparse ? 1 : kStoredShare),
      words};
}

const Node* BitmapMaker::MakeLanes(const Node* node, uint32_t lane_dimension) {
  if (node->empty()) return store_.empty();
  const Layout layout = Layout::Of(*node, lane_dimension);
  const Node* bitmap = nullptr;
  if (node->is_bitmap()) {
    Node made = Start(layout);
    made.size = node->size;
    GatherStep step{.in = node->bitmap};
    for (uint32_t i = 0; i < node->arity; ++i) step.sources[i].dimension = i;
    bitmap = Finish(made, step, std::array{node}, GatherWork(layout));
  } else {
    bitmap = ScanRows(*node, layout, false);
  }
  if (!executor_.interrupted()) node->with_lanes[lane_dimension] = bitmap;
  return bitmap;
}

const Node* BitmapMaker::Restrict(const Node& node, const Layout& layout) {
  return layout.words() == 0 ? store_.empty() : ScanRows(node, layout, node.negated);
}

const Node* BitmapMaker::ScanRows(const Node& node, const Layout& layout, bool complement) {
  ScanStep step{.out_columns = {0, 1, 2, 3}, .complement = complement};
  if (node.kind == Node::Kind::kRows) {
    step.index = store_.IndexOf(node, std::span<const uint8_t>(OrderLedBy(0)).first(node.arity));
    step.rows = {0, step.index.rows};
  } else if (node.kind == Node::Kind::kSame) {
    step.rows = {layout.windows[0].first, layout.windows[0].end()};
  } else {
    step.rows = {node.constant, node.constant + 1};
  }
  Node made = Start(layout);
  made.size =
      complement ? layout.rows() * layout.windows[layout.lane_dimension].size : step.rows.size();
  return Finish(made, step, {},
                BitmapWork(layout.words()) + step.rows.size() * kWorkPerScatteredRow);
}

const Node* BitmapMaker::Column(const Node* rows, uint32_t dimension) {
  const ShortKey key(Operation::kColumn, dimension, rows->id);
  if (const Node* known = store_.Find(key)) return known;
  return store_.Remember(
      key, Run({.rows = rows, .kept_count = 1, .kept = {static_cast<uint8_t>(dimension)}}));
}

Cost BitmapMaker::CostOf(const SemiJoin& join) {
  const double words = LayoutOf(join).words();
  const double work = CheapestRowSource(join).work + BitmapWork(words);
  const bool stored_only = std::ranges::count(join.sets, nullptr) == kMaxAtomArity;
  const bool is_sparse = join.kept_count > 1 && IsSparse(words, join.rows->size);
  return {stored_only && !is_sparse ? work * kStoredShare : work, words, is_sparse};
}

const Node* BitmapMaker::Run(const SemiJoin& join) {
  const Layout layout = LayoutOf(join);
  if (layout.words() == 0) return store_.empty();
  const RowSource source = CheapestRowSource(join);
  const bool driven = source.driver != RowSource::kAll;
  // Rows in the order of the result's lanes write its words in sequence.
  uint32_t leading = driven ? source.driver : join.kept[layout.lane_dimension];
  if (!driven && leading >= join.rows->relation->indexes().size()) leading = 0;

  ScanStep step{
      .index = store_.IndexOf(
          *join.rows, std::span<const uint8_t>(OrderLedBy(leading)).first(join.rows->arity))};
  step.rows = {0, step.index.rows};
  absl::InlinedVector<const Node*, kMaxOperands> inputs;
  for (uint32_t i = 0; i < join.rows->arity; ++i) {
    if (join.sets[i] == nullptr) continue;
    inputs.push_back(join.sets[i]);
    if (i == source.driver) {
      step.driver = join.sets[i]->bitmap.AsSet();
    } else {
      step.filters[step.filter_count++] = {join.sets[i]->bitmap.AsSet(),
                                           Relation::ColumnIn(leading, i)};
    }
  }
  for (uint32_t i = 0; i < join.kept_count; ++i) {
    step.out_columns[i] = Relation::ColumnIn(leading, join.kept[i]);
  }
  Node node = Start(layout);
  node.size = std::min(source.passing, layout.rows() * layout.windows[layout.lane_dimension].size);
  return Finish(node, step, inputs, source.work + BitmapWork(layout.words()));
}

}  // namespace rulecov
