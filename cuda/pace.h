#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rulecov::gpu {

// What a device costs at the least, in seconds, as measured at start-up.
struct GpuCosts {
  double per_job = 0;
  double per_rule = 0;  // Mostly planning, which one host thread does.
  double per_byte = 0;  // To upload a dataset.
};

enum class Side : uint8_t { kCpu, kGpu };

// How fast each side has lately scored one dataset, and so where its next rules should go.
// The CPU is measured first. The GPU is tried only when the work at hand would repay the trial
// several times over, and the slower side is tried again now and then, as rules change.
class Pace {
 public:
  Pace(const GpuCosts& costs, size_t dataset_bytes);

  Side Choose(size_t rules) const;
  // Whether a side has yet to show its pace, so that its next slice should be short.
  bool OnTrial(Side side) const;
  void Record(Side side, double seconds, size_t rules);

 private:
  struct Observed {
    double seconds = 0;  // Both fade with each slice.
    double rules = 0;
    double last_slice = 0;
    double idle = 0;  // What the other side has spent since.
    uint32_t slices = 0;

    double SecondsFor(size_t count) const;
  };

  const Observed& of(Side side) const { return observed_[static_cast<size_t>(side)]; }
  bool Stale(Side side) const;

  GpuCosts costs_;
  double upload_seconds_;
  std::array<Observed, 2> observed_;
};

}  // namespace rulecov::gpu
