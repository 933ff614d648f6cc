#pragma once

#include <memory>

#include "absl/container/inlined_vector.h"
#include "core/plan/bitmaps/cache_lookups.h"
#include "core/plan/bitmaps/node.h"
#include "core/plan/executor.h"
#include "core/plan/strategy.h"
#include "core/store/checked_batch.h"

namespace rulecov {

// The examples whose bits in a Coverage must be right.
struct Demand {
  Window window;
  // Unless empty, a bitset over all examples, followed by Arena::kReadableSlack readable bytes.
  std::span<const Word> subset;
};

// How much one rule may cost.
struct PlanLimits {
  Strategy strategy = Strategy::kAuto;
  double work = 0;
  // Whether the rule gets another try with more work, so that giving up early loses nothing.
  bool will_retry = false;
  // How many times more a bitmap may cost than it could on one core, against walking.
  double bitmap_preference = 1;
  // Bounds the bitmaps that a rule makes by choice. Those it cannot do without, a bit per
  // example or value each, come on top.
  size_t bitmap_bytes = 0;
  bool want_bitsets = false;
  // Narrows the walks to some examples. It needs `want_bitsets`.
  const Demand* demand = nullptr;
};

// What is left to do for a rule once its steps have run: count the bits of two conjunctions.
// With `want_bitsets`, bit i of both stands for example i of the ExampleSet.
struct Coverage {
  Conjunction positives;
  Conjunction negatives;
  // The serials of queued walks that it rests on. It is void if one of them fails.
  absl::InlinedVector<uint32_t, 4> walks;
  // Whether it is right only for the examples of the Demand.
  bool is_partial = false;
};

// Turns rules into steps, and gives its executor only those it has not given it before. It
// serves one dataset, which must outlive it, and one thread at a time. To free what it remembers,
// replace it together with the executor's bitmaps. That must also follow a MemoryShortage.
class Planner {
 public:
  explicit Planner(Executor& executor);
  ~Planner();

  // Which examples a rule covers. `coverage` holds unless it gives up, which it does past
  // `limits.work` or if the executor is interrupted.
  Outcome Cover(const CheckedBatch& batch, size_t rule, const PlanLimits& limits,
                Coverage& coverage);

  // Has the executor give `sink` the distinct tuples of some join variables for which a body holds.
  // A positive atom must bind each, and the body has no head variables. It gives up as Cover does.
  // After kNoSolution there are none, whatever the sink was given.
  Outcome List(const RuleBody& body, VariableMask outputs, const PlanLimits& limits,
               TupleSink& sink);

  // Those since the last call.
  CacheLookups TakeLookups();

 private:
  class Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace rulecov
