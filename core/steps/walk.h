#pragma once

#include "core/steps/bitmap_view.h"
#include "core/store/rule.h"

// The indexed iterative walk, for host and device: backtracking with fixed state, one variable a
// level. Each level draws its values from the shortest list on offer and looks them up in the rest.
namespace rulecov {

// A test on variables that are already bound.
struct WalkProbe {
  enum class Kind : uint8_t {
    kRows,      // Some row of `index` starts with the variables.
    kBitmap,    // `bitmap` holds them.
    kSame,      // The two variables are equal.
    kConstant,  // The one variable is `constant`.
  };

  // A wide relation is probed at several levels, with one more variable each time. A probe can
  // leave its rows in a slot, for the next to go on from.
  static constexpr uint8_t kSlots = 24;
  static constexpr uint8_t kNoSlot = kSlots;

  Kind kind;
  bool negated;
  uint8_t length;
  uint8_t from_slot = kNoSlot;
  uint8_t to_slot = kNoSlot;
  uint8_t variables[kMaxAtomArity];
  ValueId constant;
  IndexView index;
  BitmapView bitmap;
};

struct WalkLevel {
  static constexpr uint8_t kNoMemo = 0xFF;

  SetView set;  // The variable's values lie in its window and, if it has words, in the set.
  uint64_t differs_from;  // A bit for each earlier variable that it must not equal.
  uint32_t set_size;
  // Probes from `first_probe` up to `end_drivers` end in this variable, and can list its values.
  uint16_t first_probe;
  uint16_t end_drivers;
  uint16_t end_probes;
  // The latest level that can change this one's outcome, or -1. Levels between are skipped.
  int16_t parent;
  uint8_t variable;
  // The one variable, besides the lane, that decides the outcome, if remembering it can pay.
  uint8_t memo_variable;
};

// out(lane) :- candidates(lane), the levels have a solution. `out` has the candidates' window.
struct WalkStep {
  BitmapView out;
  SetView candidates;
  const WalkLevel* levels;
  const WalkProbe* probes;
  uint32_t level_count;
  uint32_t probe_count;
  uint32_t lane_probe_count;  // The first probes need only the lane.
  uint32_t lane_variable;
  // When lanes are examples: the head positions to bind, and the block of their ExampleSet.
  uint32_t head_mask;
  const ValueId* examples;
  uint32_t example_stride;
  uint32_t serial;  // Numbers the walks of one planner, from 1.
};

// One of `count` equal parts of the first level's values, for spreading one lane over threads.
struct WalkShare {
  uint32_t index = 0;
  uint32_t count = 1;
};

// For callers that have no memory for dead ends.
struct NoDeadEnds {
  RULECOV_HOST_DEVICE static bool Has(uint32_t /*level*/, ValueId /*value*/) { return false; }
  RULECOV_HOST_DEVICE static void Add(uint32_t /*level*/, ValueId /*value*/) {}
};

enum class WalkOutcome : uint8_t { kFound, kExhausted, kOutOfWork };

// The work of trying one value, or of one probe.
inline constexpr uint32_t kWorkPerTest = 6;
// Passing over a cache line of a set without members costs about the same.
inline constexpr uint32_t kIdsSkippedPerTest = 8 * kWordBits;

class Walker {
 public:
  RULECOV_HOST_DEVICE explicit Walker(const WalkStep& step) : step_(step) {}

  RULECOV_HOST_DEVICE void Start(ValueId lane, WalkShare share = {}) {
    values_[step_.lane_variable] = lane;
    for (uint32_t mask = step_.head_mask; mask != 0; mask &= mask - 1) {
      const uint32_t position = LowestBit(mask);
      values_[position] = step_.examples[size_t{position} * step_.example_stride + lane];
    }
    depth_ = AllPass(0, step_.lane_probe_count, kNoDriver) ? 0 : -1;
    if (depth_ < 0 || step_.level_count == 0) return;
    Open(0);
    if (share.count == 1) return;
    RowRange& range = cursors_[0].range;
    const uint64_t size = range.size();
    range = {range.begin + static_cast<uint32_t>(size * share.index / share.count),
             range.begin + static_cast<uint32_t>(size * (share.index + 1) / share.count)};
  }

  // Spends `work` until it finds a solution or there is none. After kOutOfWork, a call with more
  // work goes on. `dead_ends` must be empty when a lane starts.
  template <typename DeadEnds>
  RULECOV_HOST_DEVICE WalkOutcome Run(int64_t& work, DeadEnds& dead_ends) {
    const auto level_count = static_cast<int32_t>(step_.level_count);
    while (depth_ >= 0) {
      if (depth_ == level_count) return WalkOutcome::kFound;
      const WalkLevel& level = step_.levels[depth_];
      if (Advance(level, cursors_[depth_], work, [](ValueId /*value*/) { return true; })) {
        if (++depth_ < level_count) Enter(dead_ends);
      } else if (!cursors_[depth_].range.empty()) {
        return WalkOutcome::kOutOfWork;
      } else {
        if (level.memo_variable != WalkLevel::kNoMemo) {
          dead_ends.Add(depth_, values_[level.memo_variable]);
        }
        depth_ = level.parent;
      }
    }
    return WalkOutcome::kExhausted;
  }

  // After kFound, makes Run look for solutions that differ at `level` or in what it depends on.
  RULECOV_HOST_DEVICE void Resume(uint32_t level) { depth_ = static_cast<int32_t>(level); }
  // The same for the last level, whose further values go to `visit` for as long as work is left.
  template <typename Visit>
  RULECOV_HOST_DEVICE void ListLastLevel(int64_t& work, Visit visit) {
    Resume(step_.level_count - 1);
    Advance(step_.levels[depth_], cursors_[depth_], work, [&](ValueId value) {
      visit(value);
      return false;
    });
  }
  // Sets a given variable other than the lane's, before Start.
  RULECOV_HOST_DEVICE void Bind(uint32_t variable, ValueId value) { values_[variable] = value; }
  RULECOV_HOST_DEVICE ValueId value(uint32_t variable) const { return values_[variable]; }

 private:
  static constexpr uint32_t kNoDriver = ~0U;

  struct Cursor {
    RowRange range;
    uint32_t driver;  // kNoDriver when `range` runs over the ids of the level's set.
  };

  template <typename DeadEnds>
  RULECOV_HOST_DEVICE void Enter(DeadEnds& dead_ends) {
    const WalkLevel& level = step_.levels[depth_];
    if (level.memo_variable != WalkLevel::kNoMemo &&
        dead_ends.Has(depth_, values_[level.memo_variable])) {
      cursors_[depth_].range = {};
    } else {
      Open(depth_);
    }
  }

  RULECOV_HOST_DEVICE void Open(uint32_t depth) {
    const WalkLevel& level = step_.levels[depth];
    Cursor best{{level.set.window.first, level.set.window.end()}, kNoDriver};
    uint32_t fewest = level.set_size;
    for (uint32_t i = level.first_probe; i < level.end_drivers && fewest > 0; ++i) {
      const WalkProbe& probe = step_.probes[i];
      const RowRange range = MatchAllButLast(probe);
      if (range.size() > fewest) continue;
      best = {range, i};
      fewest = range.size();
    }
    cursors_[depth] = best;
  }

  // Binds the level's values that pass until `accept` takes one. Returns false at the end of the
  // values or the work. It works on copies, which stay in registers.
  template <typename Accept>
  RULECOV_HOST_DEVICE bool Advance(const WalkLevel& level, Cursor& cursor, int64_t& work,
                                   Accept accept) {
    const WalkProbe* driver = cursor.driver != kNoDriver ? step_.probes + cursor.driver : nullptr;
    const ValueId* column = driver != nullptr ? driver->index.column(driver->length - 1) : nullptr;
    const SetView set = level.set;
    const uint32_t probe_work =
        kWorkPerTest * (level.end_probes - level.first_probe - (column != nullptr ? 1 : 0));
    RowRange& driver_rows = slots_[driver != nullptr ? driver->to_slot : WalkProbe::kNoSlot];
    RowRange range = cursor.range;
    int64_t left = work;
    bool accepted = false;
    while (!accepted && !range.empty() && left > 0) {
      left -= kWorkPerTest;
      ValueId value = range.begin;
      if (column != nullptr) {
        value = column[range.begin];
        const uint32_t end = IndexView::EndOfRun(column, range);
        driver_rows = {range.begin, end};
        range.begin = end;
        if (set.words != nullptr && !set.Holds(value)) continue;
      } else {
        if (set.words != nullptr) value = set.NextFrom(value, range.end);
        left -= (value - range.begin) / kIdsSkippedPerTest * kWorkPerTest;
        range.begin = value + 1;
        if (value >= range.end) break;
      }
      bool repeats = false;
      for (uint64_t mask = level.differs_from; mask != 0; mask &= mask - 1) {
        repeats |= values_[LowestBit(mask)] == value;
      }
      values_[level.variable] = value;
      left -= probe_work;
      accepted = !repeats &&
                 (probe_work == 0 || AllPass(level.first_probe, level.end_probes, cursor.driver)) &&
                 accept(value);
    }
    cursor.range = range;
    work = left;
    return accepted;
  }

  RULECOV_HOST_DEVICE bool AllPass(uint32_t first, uint32_t end, uint32_t skipped) {
    for (uint32_t i = first; i < end; ++i) {
      if (i != skipped && Matches(step_.probes[i]) == step_.probes[i].negated) return false;
    }
    return true;
  }

  RULECOV_HOST_DEVICE bool Matches(const WalkProbe& probe) {
    const auto value = [&](uint32_t i) { return values_[probe.variables[i]]; };
    if (probe.kind == WalkProbe::Kind::kRows) {
      const uint32_t last = probe.length - 1;
      const RowRange rows = last == 0
                                ? probe.index.Find(value(0))
                                : probe.index.Narrow(MatchAllButLast(probe), last, value(last));
      slots_[probe.to_slot] = rows;
      return !rows.empty();
    }
    if (probe.kind == WalkProbe::Kind::kBitmap) return probe.bitmap.Holds(value);
    return value(0) == (probe.kind == WalkProbe::Kind::kSame ? value(1) : probe.constant);
  }

  // The rows that start with the probe's variables before its last.
  RULECOV_HOST_DEVICE RowRange MatchAllButLast(const WalkProbe& probe) const {
    if (probe.from_slot != WalkProbe::kNoSlot) return slots_[probe.from_slot];
    if (probe.length == 1) return {0, probe.index.rows};
    RowRange range = probe.index.Find(values_[probe.variables[0]]);
    for (uint32_t i = 1; i + 1 < probe.length; ++i) {
      range = probe.index.Narrow(range, i, values_[probe.variables[i]]);
    }
    return range;
  }

  const WalkStep& step_;
  int32_t depth_ = -1;
  ValueId values_[kVariableCount];
  Cursor cursors_[kMaxPlanJoinVariables];
  RowRange slots_[WalkProbe::kSlots + 1];  // Nothing reads the last.
};

}  // namespace rulecov
