#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/base/work_memory.h"
#include "core/plan/outcome.h"
#include "core/steps/steps.h"
#include "core/steps/walk.h"

namespace rulecov {

struct ListStep;
struct Sweep;
class TupleSink;

// What a back end is told about a step besides its content. Work is in about nanoseconds of one
// core.
struct StepInfo {
  uint32_t wave = 0;  // The step reads only bitmaps of lower waves.
  double work = 0;    // Estimated; for a walk, the most that it is worth.
  // Whether a walk may give up as soon as its pace shows that it will pass `work`.
  bool may_give_up_early = false;
  const Sweep* sweep = nullptr;  // What may stand in for a walk. Only given if is_eager().
};

// Places memory and runs steps for one Planner. It may run each step at once, which lets the
// planner see results and use them to plan the rest, or queue them all. Addresses that it returns
// are where its steps run, so the planner computes with them but reads only what Inspect allows.
// Used by one thread at a time.
class Executor {
 public:
  virtual ~Executor() = default;

  // Whether steps run at once and on the host.
  virtual bool is_eager() const { return false; }

  // Counts all that the planner and its steps allocate on the host.
  virtual WorkMemory& memory() = 0;

  // Room for a bitmap, for as long as the planner lives.
  virtual Word* Allocate(size_t words) = 0;
  // The address of an index or example block. It is either part of the dataset or, for as long as
  // the planner lives, identified by its host address together with `owner`.
  virtual const uint32_t* Place(std::span<const uint32_t> block, uint64_t owner) = 0;
  // The address of a walk's levels or probes, or other input, until the next step has run.
  virtual const void* Stage(std::span<const std::byte> bytes) = 0;

  virtual void Run(const ScanStep& step, const StepInfo& info) = 0;
  virtual void Run(const GatherStep& step, const StepInfo& info) = 0;
  virtual void Run(const ProductStep& step, const StepInfo& info) = 0;
  // Returns the work done, or nothing if the walk gave up. An executor that queues it returns a
  // guess, and must later discard each Coverage that lists a walk that failed.
  virtual std::optional<double> Run(const WalkStep& step, const StepInfo& info) = 0;
  // Gives up unless is_eager().
  virtual Outcome List(const ListStep& /*step*/, const StepInfo& /*info*/, TupleSink& /*sink*/) {
    return Outcome::kGaveUp;
  }
  // Whether a step was cut short. It stays true until the planner has returned.
  virtual bool interrupted() const = 0;

  // If is_eager(): the number of bits set in a finished bitmap, whose words the planner may then
  // read and move.
  virtual std::optional<uint64_t> Inspect(const BitmapView& bitmap) = 0;
  // Says that only the first `words` of the latest bitmap are still needed. It follows Inspect, or
  // a step that was cut short.
  virtual void Shrink(Word* bitmap, size_t words) = 0;
  // Says that the latest bitmap equals an earlier one, which takes its place.
  virtual void NoteDuplicate(const Word* /*earlier*/) {}
};

}  // namespace rulecov
