#pragma once

#include <span>

#include "core/plan/body.h"

namespace rulecov {

// One way to eliminate `variable` from the factors that use it by a ProductStep.
//   in(V0,X), e(X,Y), set(X)  ->  out(Y,V0), with V0 or the examples as its lanes
struct Product {
  std::span<const Factor> factors;
  uint32_t variable = 0;
  Shape result;
  uint32_t lane_variable = 0;
  Cost cost = Cost::Impossible();
};

// Picks the lanes that cost least. `kept` are the factors' other variables, at least one.
Product CheapestProduct(std::span<const Factor> factors, uint32_t variable, const Shape& kept,
                        Workbench& bench);

const Node* RunProduct(const Product& product, Workbench& bench);

}  // namespace rulecov
