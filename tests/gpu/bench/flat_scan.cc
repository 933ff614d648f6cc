#include "tests/gpu/bench/flat_scan.h"

#include <map>

#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "cuda/launch.h"
#include "tests/reference/flat_scorer.h"

namespace rulecov::gpu {
namespace {

class DeviceCopies {
 public:
  DeviceCopies(Gpu& gpu, Stream& stream) : gpu_(gpu), stream_(stream) {}

  template <typename T>
  absl::StatusOr<const T*> Of(std::span<const T> host) {
    if (host.empty()) return static_cast<const T*>(nullptr);
    Buffer& copy = copies_[host.data()];
    if (copy == nullptr) {
      RULECOV_ASSIGN_OR_RETURN(copy, AllocateBuffer(gpu_, MemoryKind::kDevice, host.size_bytes()));
      RULECOV_RETURN_IF_ERROR(stream_.Upload(std::as_bytes(host), copy.get()));
      RULECOV_RETURN_IF_ERROR(stream_.Drain());
    }
    return reinterpret_cast<const T*>(copy.get());
  }

 private:
  Gpu& gpu_;
  Stream& stream_;
  std::map<const void*, Buffer> copies_;
};

absl::StatusOr<FlatScanRule> PlaceRule(const CheckedBatch& batch, uint32_t rule,
                                       DeviceCopies& copies) {
  const ExampleSet& examples = batch.examples(rule);
  FlatScanRule task{FlatRuleOf(batch, rule), nullptr, examples.stride(), examples.size(),
                    examples.positives()};
  RULECOV_ASSIGN_OR_RETURN(task.examples, copies.Of(examples.block()));
  for (FlatAtom& atom : std::span(task.rule.atoms, task.rule.atom_count)) {
    FlatRelation& relation = atom.relation;
    const std::span cells(relation.cells, size_t{relation.rows} * relation.arity);
    RULECOV_ASSIGN_OR_RETURN(relation.cells, copies.Of(cells));
  }
  return task;
}

}  // namespace

absl::StatusOr<FlatScanResult> RunFlatScan(Gpu& gpu, FlatScanKernel kernel,
                                           const CheckedBatch& batch,
                                           std::span<const uint32_t> rules) {
  RULECOV_ASSIGN_OR_RETURN(const auto channels,
                           ChannelPair::Make(gpu, (rules.size() + 2) * sizeof(Counts)));
  ChannelLease channel = channels->Lease();
  DeviceCopies copies(gpu, channel->stream());
  std::vector<FlatScanRule> tasks;
  for (const uint32_t rule : rules) {
    RULECOV_ASSIGN_OR_RETURN(tasks.emplace_back(), PlaceRule(batch, rule, copies));
  }
  RULECOV_ASSIGN_OR_RETURN(const FlatScanRule* const placed,
                           copies.Of(std::span<const FlatScanRule>(tasks)));
  LaunchSpec spec;
  const Output<Counts> counts = spec.AddOutput<Counts>(tasks.size());
  spec.Call(kernel, tasks.size(), placed, counts);
  const absl::Time start = absl::Now();
  RULECOV_ASSIGN_OR_RETURN(Launch launch, Launch::Queue(std::move(channel), std::move(spec)));
  RULECOV_ASSIGN_OR_RETURN(const Gathered gathered, launch.Gather());
  return FlatScanResult{{gathered[counts].begin(), gathered[counts].end()},
                        absl::ToDoubleSeconds(absl::Now() - start)};
}

}  // namespace rulecov::gpu
