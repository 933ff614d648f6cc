#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/work_memory.h"
#include "core/plan/walks/sweep.h"

namespace rulecov {

// Runs a Sweep on one block of lanes at a time. Only the ends of its loops are unpredictable
// branches, which is where a walk loses most of its time.
class Sweeper {
 public:
  // A value, and the lanes that reach it.
  struct Entry {
    Word lanes;
    ValueId value;
    RowRange rows;  // Of a leaf's link.
  };

  // No block may read more, which bounds the lists.
  static constexpr int64_t kMaxRows = 1 << 17;
  // It has few branches, so a row costs a quarter of a walk's test.
  static constexpr double kWorkPerRow = 1.5;
  static int64_t WorkOf(int64_t rows) { return static_cast<int64_t>(kWorkPerRow * rows); }

  explicit Sweeper(WorkMemory& memory);

  // Bit i of the result says whether `lanes[i]` passes. Subtracts the entries and rows that it
  // reads from `rows_left`, and returns nothing where that would fall below zero.
  std::optional<Word> Run(const Sweep& sweep, std::span<const ValueId> lanes, int64_t& rows_left);

  // After a Run that left lanes, and for those lanes: the values of the sweep's root.
  std::span<const Entry> Listed(const Sweep& sweep) { return frontiers_[sweep.root].entries(); }
  // What Listed lacks because the same lanes also reach the value at a vertex that must differ from
  // the root. Another path may still lead there, which only a walk can tell.
  std::span<const Entry> Doubtful() const { return doubtful_; }
  void Confirm(const Sweep& sweep, ValueId value, Word lanes);
  // Keeps only those that a binary relation pairs with one of their `wanted` lanes. Returns how
  // many rows it read.
  int64_t KeepPaired(const Sweep& sweep, std::span<const ValueId> lanes, Word wanted,
                     const IndexView& pairs);

 private:
  struct Slot {
    Word lanes;  // 0 if the slot is free.
    ValueId value;
  };

  struct Frontier {
    Entry* Reserve(size_t room) {
      if (storage.size() <= room) storage.resize(2 * room + 1);
      return storage.data();
    }
    std::span<Entry> entries() { return {storage.data(), size}; }

    std::pmr::vector<Entry> storage;
    uint32_t size = 0;
    uint32_t rows = 0;  // Of a leaf: those of its link for all entries.
  };

  static void Seed(const Sweep::Vertex& vertex, std::span<const ValueId> lanes, Frontier& frontier);
  static void FindRows(const IndexView& index, Word alive, Frontier& frontier);
  void Spread(Frontier& leaf, const ValueId* targets);
  // These return the lanes that are left.
  Word Withhold(const Sweep& sweep, const Sweep::Vertex& vertex);
  Word Collect(const SetView& set, Frontier& frontier);
  Word Intersect(Frontier& frontier);
  static uint32_t SlotOf(ValueId value, const Slot* slots, uint32_t slot_mask);

  // Lanes to take out of a slot.
  struct Clash {
    Word lanes;
    uint32_t slot;
    bool is_certain;
  };

  std::pmr::vector<Frontier> frontiers_;  // By vertex.
  std::pmr::vector<Clash> clashes_;
  std::pmr::vector<Entry> doubtful_;
  // A hash table of what one leaf reaches. Abseil's would branch on whether each value is new.
  std::pmr::vector<Slot> slots_;
  uint32_t slot_mask_ = 0;
  std::pmr::vector<uint32_t> used_slots_;
  uint32_t used_count_ = 0;
  std::pmr::vector<uint8_t> starts_;  // By row of a leaf: 1 if it is the first of its entry.
};

}  // namespace rulecov
