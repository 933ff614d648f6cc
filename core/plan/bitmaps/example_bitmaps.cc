#include "core/plan/bitmaps/example_bitmaps.h"

namespace rulecov {

const Node* ExampleBitmaps::Side(bool positive) {
  return Cached(sides_[positive], [&] { return bitmaps_.Filled(examples_.side(positive)); });
}

const Node* ExampleBitmaps::Values(uint32_t position) {
  return Cached(values_[position], [&] { return Values(position, All()); });
}

const Node* ExampleBitmaps::Values(uint32_t position, const Node* numbers) {
  const ShortKey key(Operation::kValues, position, numbers->id, id_);
  if (const Node* known = store_.Find(key)) return known;
  return store_.Remember(key, ScanColumn(position, nullptr, numbers));
}

const Node* ExampleBitmaps::SideValues(bool positive) {
  return Cached(side_values_[positive], [&] { return Values(0, Side(positive)); });
}

const Node* ExampleBitmaps::ScanColumn(uint32_t position, const Node* values, const Node* numbers) {
  const Node* input = values != nullptr ? values : numbers;
  if (input->empty()) return store_.empty();
  const Index& index = examples_.by_value(position);
  const ColumnStats& stats = examples_.stats(position);
  ScanStep step{.index = index.view(), .rows = {0, examples_.size()}};
  step.index.block = executor_.Place(index.block(), examples_.serial());
  Node node = bitmaps_.Start(Layout::OfSet(values != nullptr ? window() : stats.window));
  if (values != nullptr) {
    step.driver = values->bitmap.AsSet();
    step.out_columns[0] = 1;
    node.size = examples_.size() * std::min(1.0F, values->size / stats.distinct);
  } else {
    step.filters[step.filter_count++] = {numbers->bitmap.AsSet(), 1};
    node.size = std::min<float>(numbers->size, stats.distinct);
  }
  return bitmaps_.Finish(node, step, std::array{input}, 2 * kWorkPerRowIntoSet * node.size);
}

ShortKey ExampleBitmaps::LiftKey(const Factor& factor) const {
  uint32_t positions = 0;
  for (const uint8_t variable : factor.arguments()) {
    positions = positions << 5 | std::min<uint32_t>(variable, kFirstJoin);
  }
  return {Operation::kLift, positions, factor.node->id, id_};
}

Layout ExampleBitmaps::LiftedLayout(const Factor& factor) const {
  Layout layout;
  for (uint32_t i = 0; i < factor.node->arity; ++i) {
    if (!IsHead(factor.list[i])) layout.windows[layout.arity++] = factor.node->window(i);
  }
  layout.lane_dimension = layout.arity;
  layout.windows[layout.arity++] = window();
  return layout;
}

uint32_t ExampleBitmaps::NarrowestHead(VariableMask positions) const {
  uint32_t narrowest = LowestBit(positions);
  for (const uint32_t head : BitsOf(positions)) {
    if (examples_.stats(head).distinct < examples_.stats(narrowest).distinct) narrowest = head;
  }
  return narrowest;
}

Cost ExampleBitmaps::CostOfLift(const Factor& factor) {
  if (factor.Has(kExampleVariable) || store_.Has(LiftKey(factor))) return {};
  const Layout layout = LiftedLayout(factor);
  Cost cost{GatherWork(layout) * (factor.node->is_bitmap() ? kCopiedShare : kStoredShare),
            layout.words()};
  return cost += BitmapMaker::CostAsBitmap(*factor.node);
}

Factor ExampleBitmaps::Lift(const Factor& factor) {
  if (factor.Has(kExampleVariable)) return factor;
  const Shape shape = Shape::OverExamples(factor.arguments());
  const ShortKey key = LiftKey(factor);
  if (const Node* known = store_.Find(key)) return shape.Of(known);

  Factor bitmap = factor;
  bitmap.node = bitmaps_.AsBitmap(factor.node);
  if (bitmap.node->empty()) return shape.Of(store_.empty());
  if (bitmap.node->arity == 1) {
    const double examples_each =
        static_cast<double>(examples_.size()) / examples_.stats(factor.list[0]).distinct;
    if (bitmap.node->size * (kWorkPerIndexLookup + kWorkPerRowIntoSet * examples_each) <
        GatherWork(Layout::OfSet(window()))) {
      return shape.Of(store_.Remember(key, ScanColumn(factor.list[0], bitmap.node, nullptr)));
    }
  }
  return shape.Of(store_.Remember(key, GatherOntoExamples(bitmap)));
}

const Node* ExampleBitmaps::GatherOntoExamples(const Factor& factor) {
  const Layout layout = LiftedLayout(factor);
  GatherStep step{.in = factor.node->bitmap};
  uint32_t key_count = 0;
  for (uint32_t i = 0; i < factor.node->arity; ++i) {
    if (IsHead(factor.list[i])) {
      step.sources[i].column = block() + size_t{factor.list[i]} * examples_.stride();
    } else {
      step.sources[i].dimension = key_count++;
    }
  }
  Node node = bitmaps_.Start(layout);
  node.over_examples = layout.arity > 1;
  node.size = layout.rows() * examples_.size() / 2;
  return bitmaps_.Finish(node, step, std::array{factor.node}, GatherWork(layout));
}

ExampleBitmaps::Projection& ExampleBitmaps::ProjectionOf(VariableMask positions) {
  Projection& projection = projections_[positions];
  if (!projection.firsts.empty()) return projection;
  // Each column in turn splits the groups that the earlier ones made.
  charge_.Add(examples_.stride() * sizeof(uint32_t));
  projection.firsts.resize(examples_.stride());
  for (const uint32_t position : BitsOf(positions)) {
    Charge for_groups(executor_.memory());
    absl::flat_hash_map<std::pair<uint32_t, ValueId>, uint32_t> groups;
    const std::span<const ValueId> column = examples_.column(position);
    for (uint32_t example = 0; example < column.size(); ++example) {
      for_groups.MakeRoomIn(groups);
      uint32_t& first = projection.firsts[example];
      first = groups.try_emplace({first, column[example]}, example).first->second;
    }
  }
  return projection;
}

const Node* ExampleBitmaps::FirstOfEachProjection(VariableMask positions) {
  Projection& projection = ProjectionOf(positions);
  return Cached(projection.first_set, [&] {
    ScanStep step{
        .index = {executor_.Place(projection.firsts, examples_.serial()), examples_.stride(), 1},
        .rows = {0, examples_.size()}};
    Node node = bitmaps_.Start(Layout::OfSet(window()));
    node.size = examples_.size();
    return bitmaps_.Finish(node, step, {}, kWorkPerScalarLookup * node.size);
  });
}

const Node* ExampleBitmaps::SpreadOverProjections(const Node* set, VariableMask positions) {
  if (set->empty()) return set;
  GatherStep step{.in = set->bitmap};
  step.sources[0].column = executor_.Place(ProjectionOf(positions).firsts, examples_.serial());
  const Layout layout = Layout::OfSet(window());
  Node node = bitmaps_.Start(layout);
  node.size = set->size;
  node.walk = set->walk;
  return bitmaps_.Finish(node, step, std::array{set}, GatherWork(layout));
}

}  // namespace rulecov
