// Usage: gpu_bench cpu|cuda THREADS WORKLOAD
//
// Times the back ends on one workload, each time from empty caches and an empty device, and prints
// one `name value` line per figure as soon as it has it. It fails if any answers differ.
#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "client/readers/task_files.h"
#include "core/base/status_macros.h"
#include "server/backend/make_backend.h"
#include "tests/gpu/bench/flat_scan.h"

namespace rulecov::gpu {
namespace {

using Batch = std::shared_ptr<const CheckedBatch>;

void Report(std::string_view name, double value) {
  std::cout << name << ' ' << std::setprecision(12) << value << '\n' << std::flush;
}

absl::StatusOr<Batch> Load(const std::filesystem::path& folder) {
  DataSource source;
  RULECOV_RETURN_IF_ERROR(ReadFacts(folder / "bk.pl", {}, source));
  RULECOV_RETURN_IF_ERROR(ReadExamples(folder / "exs.pl", {}, source));
  RULECOV_ASSIGN_OR_RETURN(FlatRules rules, ReadRules(folder / "rules.pl"));
  RULECOV_ASSIGN_OR_RETURN(auto dataset, Dataset::Build(std::move(source)));
  return CheckedBatch::Check(std::move(rules.batch), std::move(dataset));
}

std::vector<uint32_t> SampleRules(const CheckedBatch& batch, size_t most) {
  std::vector<uint32_t> rules(std::min(batch.size(), most));
  for (size_t i = 0; i < rules.size(); ++i) rules[i] = i * batch.size() / rules.size();
  return rules;
}

// Counts of all rules, and bitsets of a sample.
struct Answers {
  std::vector<std::optional<std::pair<uint64_t, uint64_t>>> counts;
  ResultChunk sample;

  // Back ends may differ in which rules they give up on.
  bool AgreesWith(const Answers& other) const {
    const auto same = [](const auto& a, const auto& b) { return !a || !b || a == b; };
    return std::ranges::equal(counts, other.counts, same) &&
           sample.positive_bits == other.sample.positive_bits &&
           sample.negative_bits == other.sample.negative_bits;
  }
};

struct Run {
  double seconds = 0;
  size_t on_gpu = 0;
};

// In short slices, as a server scores.
absl::StatusOr<Run> TimeOnce(Backend& backend, const Batch& batch, Answers& answers) {
  backend.Forget(batch->dataset());
  answers.counts.assign(batch->size(), std::nullopt);
  Run run;
  const absl::Time start = absl::Now();
  for (const auto job = backend.Start(batch, {}); !job->done();) {
    RULECOV_ASSIGN_OR_RETURN(const ResultChunk chunk, job->Next(absl::Milliseconds(50)));
    for (size_t i = 0; i < chunk.rules.size(); ++i) {
      answers.counts[chunk.rules[i]] = {chunk.positives[i], chunk.negatives[i]};
    }
    if (chunk.backend == "cuda") run.on_gpu += chunk.rules.size();
  }
  run.seconds = absl::ToDoubleSeconds(absl::Now() - start);
  return run;
}

// Reports the median of up to five runs. `known` holds the CPU's answers, unless this is the CPU.
absl::StatusOr<Answers> Measure(const std::string& name, const BackendOptions& options,
                                const Batch& batch, const Answers* known) {
  constexpr size_t kSampledBitsets = 64;
  RULECOV_ASSIGN_OR_RETURN(const ChosenBackend chosen, MakeBackend(options));
  Backend* const backend = chosen.backend.get();
  Answers answers;
  std::vector<Run> runs;
  double total = 0;
  while (runs.size() < 5 && total < 2) {
    RULECOV_ASSIGN_OR_RETURN(runs.emplace_back(), TimeOnce(*backend, batch, answers));
    total += runs.back().seconds;
  }
  std::ranges::sort(runs, {}, &Run::seconds);
  const Run& median = runs[runs.size() / 2];
  Report(name + "_seconds", median.seconds);
  Report(name + "_share_on_gpu", 1.0 * median.on_gpu / batch->size());

  ScoreOptions sample{.mode = CoverageMode{true}};
  sample.rules = SampleRules(*batch, kSampledBitsets);
  std::erase_if(sample.rules,
                [&](uint32_t rule) { return !(known ? *known : answers).counts[rule]; });
  RULECOV_ASSIGN_OR_RETURN(answers.sample, ScoreAll(*backend, batch, sample));
  if (known == nullptr || answers.AgreesWith(*known)) return answers;
  return absl::InternalError(name + " disagrees with the CPU");
}

#ifdef RULECOV_HAS_KERNELS
// The scan walk can take hours and cannot be stopped, so an alarm ends the process. The figure
// before it is what the whole workload would then take, with a second allowed for the upload.
absl::Status MeasureFlatScan(const CheckedBatch& batch) {
  constexpr size_t kSampledRules = 2048;
  constexpr unsigned kMostSeconds = 5;
  RULECOV_ASSIGN_OR_RETURN(const auto gpus, FindGpus());
  RULECOV_RETURN_IF_ERROR(gpus.front()->Open().status());
  const std::vector<uint32_t> rules = SampleRules(batch, kSampledRules);
  const double scale = 1.0 * batch.size() / rules.size() *
                       std::max(1.0, 1.0 * batch.examples(0).size() / kBlockSize);
  Report("scan_seconds_if_stopped", (kMostSeconds - 1) * scale);
  alarm(kMostSeconds);
  RULECOV_ASSIGN_OR_RETURN(const FlatScanResult result,
                           RunFlatScan(*gpus.front(), CudaFlatScan(), batch, rules));
  alarm(0);
  Report("scan_seconds", result.seconds * scale);
  return absl::OkStatus();
}
#else
absl::Status MeasureFlatScan(const CheckedBatch& /*batch*/) { return FindGpus().status(); }
#endif

absl::Status Benchmark(bool with_gpu, int threads, const std::filesystem::path& folder) {
  RULECOV_ASSIGN_OR_RETURN(const Batch batch, Load(folder));
  Report("facts", batch->dataset().fact_count());
  BackendOptions options{BackendChoice::kCpu, threads, size_t{8} << 30};
  RULECOV_ASSIGN_OR_RETURN(const Answers known, Measure("cpu", options, batch, nullptr));
  options.choice = BackendChoice::kAuto;
  RULECOV_RETURN_IF_ERROR(Measure("auto", options, batch, &known).status());
  if (!with_gpu) return absl::OkStatus();
  options.choice = BackendChoice::kCuda;
  RULECOV_RETURN_IF_ERROR(Measure("cuda", options, batch, &known).status());
  return MeasureFlatScan(*batch);
}

}  // namespace
}  // namespace rulecov::gpu

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  int threads = 0;
  if (argc != 4 || (words[1] != "cpu" && words[1] != "cuda") ||
      !absl::SimpleAtoi(words[2], &threads)) {
    std::cerr << "usage: gpu_bench cpu|cuda THREADS WORKLOAD\n";
    return 2;
  }
  const absl::Status status = rulecov::gpu::Benchmark(words[1] == "cuda", threads, words[3]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
