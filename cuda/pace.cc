#include "cuda/pace.h"

#include <algorithm>

namespace rulecov::gpu {
namespace {

// The GPU is considered only if the CPU would take this many times the GPU's least cost.
constexpr double kMargin = 2;
// Trying the slower side again takes at most about one part in this many of the time.
constexpr double kRetrialShare = 32;
constexpr double kFade = 0.5;
// A side's first slice pays for uploads and cold caches, so its second one replaces it.
constexpr uint32_t kTrialSlices = 2;

}  // namespace

Pace::Pace(const GpuCosts& costs, size_t dataset_bytes)
    : costs_(costs), upload_seconds_(costs.per_byte * static_cast<double>(dataset_bytes)) {}

double Pace::Observed::SecondsFor(size_t count) const {
  return seconds / std::max(rules, 1.0) * static_cast<double>(count);
}

bool Pace::Stale(Side side) const { return of(side).idle > kRetrialShare * of(side).last_slice; }

bool Pace::OnTrial(Side side) const { return of(side).slices < kTrialSlices || Stale(side); }

Side Pace::Choose(size_t rules) const {
  const Observed& cpu = of(Side::kCpu);
  const Observed& gpu = of(Side::kGpu);
  const double on_cpu = cpu.SecondsFor(rules);
  const double least = costs_.per_job + costs_.per_rule * static_cast<double>(rules);
  if (on_cpu <= kMargin * least) return Side::kCpu;
  // A stream of small batches repays the upload as well as one large batch does.
  if (gpu.slices == 0 && on_cpu + gpu.idle <= kMargin * (least + upload_seconds_))
    return Side::kCpu;
  if (OnTrial(Side::kGpu)) return Side::kGpu;
  if (Stale(Side::kCpu)) return Side::kCpu;
  return gpu.SecondsFor(rules) < on_cpu ? Side::kGpu : Side::kCpu;
}

void Pace::Record(Side side, double seconds, size_t rules) {
  const double kept = OnTrial(side) ? 0 : kFade;
  Observed& mine = observed_[static_cast<size_t>(side)];
  mine.seconds = kept * mine.seconds + seconds;
  mine.rules = kept * mine.rules + static_cast<double>(rules);
  mine.last_slice = seconds;
  mine.idle = 0;
  mine.slices = std::min(mine.slices + 1, kTrialSlices);
  observed_[1 - static_cast<size_t>(side)].idle += seconds;
}

}  // namespace rulecov::gpu
