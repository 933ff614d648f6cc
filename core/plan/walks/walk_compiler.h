#pragma once

#include <span>
#include <vector>

#include "core/plan/body.h"
#include "core/steps/walk.h"

namespace rulecov {

// Orders the variables of some factors, and turns them into a walk's levels and probes.
class WalkCompiler {
 public:
  explicit WalkCompiler(Workbench& bench) : bench_(bench), body_(bench.body) {}

  // `given` are bound before the walk starts. Bit i of `prechecked` says that factor i is already
  // known to hold for each given variable on its own. `wanted` get a level even if one factor alone
  // uses them. The step's arrays are valid until the next call.
  WalkStep Compile(std::span<const Factor> factors, VariableMask given, uint64_t prechecked = 0,
                   VariableMask wanted = 0);

 private:
  static constexpr uint8_t kNever = 0xFF;
  static constexpr uint16_t kNoProbe = 0xFFFF;

  void OrderVariables(VariableMask given, VariableMask wanted);
  double ExpectedValues(uint32_t variable, VariableMask bound) const;
  void AddLevel(uint32_t depth);
  void AddRowsProbe(const Factor& factor, uint32_t time);
  void AddTestProbe(const Factor& factor);
  uint32_t TimeComplete(const Factor& factor) const;
  uint32_t CountBound(const Factor& factor, uint32_t time) const;
  void LinkLevels(VariableMask wanted);

  Workbench& bench_;
  const Body& body_;
  std::span<const Factor> factors_;
  // When each variable is bound: 0 if given, d + 1 at level d, or kNever.
  std::array<uint8_t, kVariableCount> times_;
  std::vector<WalkLevel> levels_;
  std::vector<WalkProbe> probes_;
  std::vector<uint16_t> latest_probes_;  // By factor.
  uint8_t slot_count_ = 0;
};

}  // namespace rulecov
