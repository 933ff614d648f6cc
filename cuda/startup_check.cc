#include "cuda/startup_check.h"

#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "cuda/gpu_backend.h"

namespace rulecov::gpu {
namespace {

using BatchPointer = std::shared_ptr<const CheckedBatch>;

// A sparse graph `e`, a set `p`, and a relation `h` with two hubs. The hubs share one neighbour,
// their last, so finding it takes more work than a lane's first walk has.
DataSource CheckData() {
  constexpr ValueId kNodes = 150;
  constexpr ValueId kSpokes = 4000;
  DataSource source;
  for (int64_t number = 0; number <= kSpokes; ++number) source.values.Intern(number);
  ExampleRows& examples = source.examples[{"f", 2}];
  for (ValueId node = 0; node < kNodes; ++node) {
    for (const ValueId next : {(node + 1) % kNodes, node * node % kNodes}) {
      source.relations[{"e", 2}].Append(std::array{node, next});
    }
    if (node % 3 != 0) source.relations[{"p", 1}].Append(std::array{node});
    (node < kNodes / 2 ? examples.positives : examples.negatives)
        .Append(std::array{node, (node + 1 + node % 3) % kNodes});
  }
  for (ValueId spoke = 0; spoke <= kSpokes; ++spoke) {
    source.relations[{"h", 2}].Append(std::array{spoke % 2, spoke});
  }
  source.relations[{"h", 2}].Append(std::array{ValueId{1}, kSpokes});
  return source;
}

std::vector<Pattern> CheckRules() {
  const Term a = Variable{0};
  const Term b = Variable{1};
  const Term x = Variable{2};
  const Term y = Variable{3};
  const Atom head{"f", {a, b}};
  return {{head, {{"e", {a, x}}, {"p", {x}}}},
          {head, {{"e", {a, x}}, {"p", {x}, true}, {"p", {b}, true}}},
          {head, {{"e", {a, x}}, {"e", {x, b}}}},
          {head, {{"e", {a, x}}, {"e", {x, y}}, {"e", {y, b}}, {"p", {y}}}},
          {head, {{"e", {x, a}}, {"e", {y, a}}}, {{x, y}}},
          {head, {{"h", {a, x}}, {"h", {b, x}}}}};
}

absl::StatusOr<BatchPointer> CheckBatch(std::shared_ptr<const Dataset> dataset) {
  RULECOV_ASSIGN_OR_RETURN(FlatBatch flat, Flatten(CheckRules()));
  return CheckedBatch::Check(std::move(flat), std::move(dataset));
}

absl::Status Compare(Backend& device, Backend& cpu, const BatchPointer& batch, Strategy strategy) {
  const ScoreOptions options{.mode = CoverageMode{.want_bitsets = true}, .strategy = strategy};
  RULECOV_ASSIGN_OR_RETURN(const ResultChunk expected, ScoreAll(cpu, batch, options));
  RULECOV_ASSIGN_OR_RETURN(const ResultChunk found, ScoreAll(device, batch, options));
  device.Forget(batch->dataset());
  // The CPU's share of a job comes last, so this shows whether there was one.
  if (found.backend != "cuda") {
    return absl::InternalError("the device did not finish the start-up check");
  }
  const auto answers = [](const ResultChunk& chunk) {
    return std::tie(chunk.rules, chunk.positives, chunk.negatives, chunk.positive_bits,
                    chunk.negative_bits);
  };
  if (answers(found) == answers(expected)) return absl::OkStatus();
  return absl::InternalError("the device disagrees with the CPU in the start-up check");
}

// The least of a few tries, since others may be using the machine.
absl::StatusOr<absl::Duration> TimeRepeats(Backend& device, const BatchPointer& batch,
                                           size_t rules) {
  ScoreOptions options;
  for (size_t i = 0; i < rules; ++i) options.rules.push_back(i % batch->size());
  absl::Duration least = absl::InfiniteDuration();
  for (int run = 0; run < 3; ++run) {
    const absl::Time start = absl::Now();
    RULECOV_RETURN_IF_ERROR(ScoreAll(device, batch, options).status());
    least = std::min(least, absl::Now() - start);
  }
  return least;
}

}  // namespace

absl::StatusOr<GpuCosts> CheckAgainstCpu(const std::shared_ptr<Worker>& worker,
                                         const std::shared_ptr<Backend>& cpu) {
  constexpr size_t kTimedRules = 256;
  const std::unique_ptr<Backend> device = MakeGpuBackend({worker}, cpu);
  RULECOV_ASSIGN_OR_RETURN(const auto dataset, Dataset::Build(CheckData()));
  RULECOV_ASSIGN_OR_RETURN(const BatchPointer batch, CheckBatch(dataset));
  for (const Strategy strategy : {Strategy::kWalk, Strategy::kSemiJoin, Strategy::kProducts}) {
    RULECOV_RETURN_IF_ERROR(Compare(*device, *cpu, batch, strategy));
  }
  RULECOV_ASSIGN_OR_RETURN(const absl::Duration one, TimeRepeats(*device, batch, 1));
  RULECOV_ASSIGN_OR_RETURN(const absl::Duration many, TimeRepeats(*device, batch, kTimedRules));
  device->Forget(*dataset);
  RULECOV_ASSIGN_OR_RETURN(const double seconds_per_byte, worker->TimeUpload());
  return GpuCosts{.per_job = absl::ToDoubleSeconds(one),
                  .per_rule = std::max(0.0, absl::ToDoubleSeconds(many - one)) / kTimedRules,
                  .per_byte = seconds_per_byte};
}

}  // namespace rulecov::gpu
