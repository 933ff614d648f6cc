#include "core/plan/bitmaps/product_planner.h"

#include "absl/container/inlined_vector.h"

namespace rulecov {
namespace {

bool IsLifted(const Product& product, const Factor& factor) {
  return product.lane_variable == kExampleVariable && (factor.mask & ~kJoinVariables) != 0;
}

bool IsTag(const Product& product, const Factor& factor) {
  return factor.Has(product.lane_variable) || IsLifted(product, factor);
}

// Tags have the result's lanes; guards have the eliminated variable along their bits.
uint32_t LaneDimensionOf(const Product& product, const Factor& factor) {
  return factor.DimensionOf(IsTag(product, factor) ? product.lane_variable : product.variable);
}

Window SharedWindow(std::span<const Factor> factors, uint32_t variable) {
  Window window{0, ~0U};
  for (const Factor& factor : factors) {
    if (!factor.Has(variable)) continue;
    window = window.Intersect(factor.node->window(factor.DimensionOf(variable)));
  }
  return window;
}

Layout LayoutOver(const Product& product, std::span<const Factor> factors, const Body& body) {
  Layout layout{product.result.arity, product.result.DimensionOf(product.lane_variable)};
  for (uint32_t i = 0; i < layout.arity; ++i) {
    const uint32_t variable = product.result.list[i];
    layout.windows[i] = SharedWindow(factors, variable);
    if (variable == kExampleVariable) {
      layout.windows[i] = layout.windows[i].Intersect(body.example_bitmaps->window());
    }
  }
  return layout;
}

// The work of the step itself, once its operands are bitmaps.
double StepWork(const Product& product, const Layout& layout, const Body& body) {
  const Window values = SharedWindow(product.factors, product.variable);
  double passing = values.size;
  double guards = 0;
  double tags = 0;
  if (const Node* set = body.SetOf(product.variable)) {
    passing = std::min<double>(passing, set->size);
    ++guards;
  }
  for (const Factor& factor : product.factors) {
    if (IsTag(product, factor)) {
      ++tags;
    } else {
      ++guards;
      passing *= factor.node->density();
    }
  }
  const double row_words = WordCount(layout.windows[layout.lane_dimension]);
  return BitmapWork(layout.words()) +
         layout.rows() *
             (kWorkPerProductRow + WordCount(values) * (1 + guards) +
              passing * (1 + tags * (kWorkPerFetchedRow + kWorkPerCombinedWord * row_words)));
}

Cost CostOf(const Product& product, Workbench& bench) {
  const Layout layout = LayoutOver(product, product.factors, bench.body);
  Cost cost{StepWork(product, layout, bench.body), layout.words()};
  const double values = SharedWindow(product.factors, product.variable).size;
  double tuples = values;
  for (const Factor& factor : product.factors) {
    tuples *= factor.node->size / std::max(values, 1.0);
    cost += IsLifted(product, factor)
                ? bench.body.example_bitmaps->CostOfLift(factor)
                : BitmapMaker::CostWithLanes(*factor.node, LaneDimensionOf(product, factor));
  }
  cost.is_sparse = layout.arity > 1 && IsSparse(layout.words(), tuples);
  return cost;
}

ProductStep::Operand OperandOf(const Factor& factor, const Product& product, const Layout& layout,
                               Window values) {
  const BitmapView& bitmap = factor.node->bitmap;
  ProductStep::Operand operand{bitmap.words};
  for (uint32_t i = 0; i < bitmap.dimensions; ++i) {
    const bool is_eliminated = factor.list[i] == product.variable;
    const uint32_t target = is_eliminated ? 0 : product.result.DimensionOf(factor.list[i]);
    const Window window = is_eliminated ? values : layout.windows[target];
    if (i == bitmap.lane_dimension) {
      operand.words += FirstWord(window) - FirstWord(bitmap.lanes());
    } else {
      operand.words += size_t{window.first - bitmap.windows[i].first} * bitmap.strides[i];
      (is_eliminated ? operand.value_stride : operand.strides[target]) = bitmap.strides[i];
    }
  }
  return operand;
}

}  // namespace

Product CheapestProduct(std::span<const Factor> factors, uint32_t variable, const Shape& kept,
                        Workbench& bench) {
  Product best;
  const auto is_too_wide = [](const Factor& factor) { return factor.node->arity > kMaxDimensions; };
  if (factors.size() >= kMaxOperands || std::ranges::any_of(factors, is_too_wide)) return best;
  const auto consider = [&](const Shape& result, uint32_t lane_variable) {
    if (result.arity > kMaxDimensions) return;
    Product product{factors, variable, result, lane_variable};
    product.cost = CostOf(product, bench);
    if (product.cost.work < best.cost.work) best = product;
  };
  if (!kept.Has(kExampleVariable)) {
    for (const uint8_t lane_variable : kept.arguments()) consider(kept, lane_variable);
  }
  if (DependsOnExamples(kept.mask)) {
    consider(Shape::OverExamples(kept.arguments()), kExampleVariable);
  }
  return best;
}

const Node* RunProduct(const Product& product, Workbench& bench) {
  absl::InlinedVector<Factor, kMaxOperands> operands;
  ProductStep step{};
  for (const bool tags : {true, false}) {
    for (Factor factor : product.factors) {
      if (IsTag(product, factor) != tags) continue;
      if (IsLifted(product, factor)) {
        factor = bench.body.example_bitmaps->Lift(factor);
      } else {
        factor.node = bench.bitmaps.WithLanes(factor.node, LaneDimensionOf(product, factor));
      }
      if (factor.node->empty()) return bench.store.empty();
      operands.push_back(factor);
    }
    if (tags) step.tag_count = operands.size();
  }
  if (const Node* set = bench.body.SetOf(product.variable)) {
    operands.push_back(Factor::Unary(set, product.variable));
  }
  const Layout layout = LayoutOver(product, operands, bench.body);
  step.values = SharedWindow(operands, product.variable);
  if (layout.words() == 0 || step.values.size == 0) return bench.store.empty();

  std::array<const Node*, kMaxOperands> inputs{};
  for (const Factor& factor : operands) {
    inputs[step.operand_count] = factor.node;
    step.operands[step.operand_count++] = OperandOf(factor, product, layout, step.values);
  }
  Node node = bench.bitmaps.Start(layout);
  node.over_examples = product.lane_variable == kExampleVariable && layout.arity > 1;
  node.size = layout.rows() * layout.windows[layout.lane_dimension].size / 2;
  return bench.bitmaps.Finish(node, step, std::span(inputs).first(step.operand_count),
                              StepWork(product, layout, bench.body));
}

}  // namespace rulecov
