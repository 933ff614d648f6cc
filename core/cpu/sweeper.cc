#include "core/cpu/sweeper.h"

namespace rulecov {
namespace {

// With this many, the ids of most tasks get a slot each.
constexpr uint32_t kFewestSlots = 1 << 14;

}  // namespace

Sweeper::Sweeper(WorkMemory& memory)
    : frontiers_(&memory),
      clashes_(&memory),
      doubtful_(&memory),
      slots_(&memory),
      used_slots_(&memory),
      starts_(&memory) {}

std::optional<Word> Sweeper::Run(const Sweep& sweep, std::span<const ValueId> lanes,
                                 int64_t& rows_left) {
  Word alive = ~Word{0} >> (kWordBits - lanes.size());
  while (frontiers_.size() < sweep.vertices.size()) {
    frontiers_.push_back({std::pmr::vector<Entry>(frontiers_.get_allocator())});
  }
  doubtful_.clear();
  uint64_t open_links = ~uint64_t{0};
  uint64_t leaves = 0;
  uint64_t reached = 0;
  const auto link_of = [&](uint32_t leaf) {
    const Sweep::Link& link = sweep.links[LowestBit(sweep.vertices[leaf].links & open_links)];
    return std::pair<const Sweep::Link&, uint32_t>(link, link.ends[0] == leaf ? 0 : 1);
  };
  const auto add_leaf = [&](uint32_t leaf) {
    const auto [link, end] = link_of(leaf);
    rows_left -= frontiers_[leaf].size;
    FindRows(link.indexes[end], alive, frontiers_[leaf]);
    leaves |= uint64_t{1} << leaf;
  };
  for (uint32_t vertex = 0; vertex < sweep.vertices.size(); ++vertex) {
    if (!sweep.vertices[vertex].is_given) continue;
    Seed(sweep.vertices[vertex], lanes, frontiers_[vertex]);
    reached |= uint64_t{1} << vertex;
    add_leaf(vertex);
  }
  while (leaves != 0 && alive != 0) {
    uint32_t leaf = LowestBit(leaves);
    for (const uint32_t other : BitsOf(leaves)) {
      if (frontiers_[other].rows < frontiers_[leaf].rows) leaf = other;
    }
    if (frontiers_[leaf].rows > rows_left) return std::nullopt;
    rows_left -= frontiers_[leaf].rows;
    const auto [link, end] = link_of(leaf);
    const uint32_t target = link.ends[1 - end];
    Spread(frontiers_[leaf], link.targets[end]);
    if ((reached >> target & 1) != 0) {
      alive &= Intersect(frontiers_[target]);
    } else {
      const Word doubtful = Withhold(sweep, sweep.vertices[target]);
      alive &= doubtful | Collect(sweep.vertices[target].set, frontiers_[target]);
    }
    reached |= uint64_t{1} << target;
    open_links &= ~sweep.vertices[leaf].links;
    leaves &= ~(uint64_t{1} << leaf | uint64_t{1} << target);
    if (std::has_single_bit(sweep.vertices[target].links & open_links) && target != sweep.root) {
      add_leaf(target);
    }
  }
  return alive;
}

void Sweeper::Confirm(const Sweep& sweep, ValueId value, Word lanes) {
  Frontier& root = frontiers_[sweep.root];
  root.Reserve(root.size + 1)[root.size] = {lanes, value};
  ++root.size;
}

int64_t Sweeper::KeepPaired(const Sweep& sweep, std::span<const ValueId> lanes, Word wanted,
                            const IndexView& pairs) {
  Frontier& root = frontiers_[sweep.root];
  Frontier& leaf = frontiers_[sweep.root == 0 ? 1 : 0];
  Seed({}, lanes, leaf);
  FindRows(pairs, wanted, leaf);
  if (leaf.rows <= kMaxRows) {
    Spread(leaf, pairs.column(1));
    Intersect(root);
    return leaf.rows;
  }
  // A hub has too many rows to spread, so each pair is looked up.
  int64_t rows_read = 0;
  for (Entry& entry : root.entries()) {
    for (const uint32_t lane : BitsOf(entry.lanes &= wanted)) {
      if (pairs.Narrow(pairs.Find(lanes[lane]), 1, entry.value).empty())
        entry.lanes ^= Word{1} << lane;
      ++rows_read;
    }
  }
  return rows_read;
}

// Neighbouring lanes with the same value share an entry.
void Sweeper::Seed(const Sweep::Vertex& vertex, std::span<const ValueId> lanes,
                   Frontier& frontier) {
  Entry* entry = frontier.Reserve(lanes.size());
  const auto value_of = [&](ValueId lane) { return vertex.by_lane ? vertex.by_lane[lane] : lane; };
  ValueId latest = value_of(lanes[0]);
  Word sharing = 0;
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    const ValueId value = value_of(lanes[i]);
    const Word is_new = std::exchange(latest, value) != value ? 1 : 0;
    entry += is_new;
    entry->lanes = sharing = (sharing & (is_new - 1)) | Word{1} << i;
    entry->value = value;
  }
  frontier.size = entry + 1 - frontier.storage.data();
}

// Keeps the entries that have both rows and lanes.
void Sweeper::FindRows(const IndexView& index, Word alive, Frontier& frontier) {
  const IndexView view = index;
  Entry* kept = frontier.storage.data();
  uint32_t rows = 0;
  for (const Entry& entry : frontier.entries()) {
    const Word lanes = entry.lanes & alive;
    const RowRange range = view.Find(entry.value);
    const uint32_t size = range.size() * (lanes != 0 ? 1 : 0);
    // Field by field: a whole entry would go through the stack, and stall there.
    kept->value = entry.value;
    kept->lanes = lanes;
    kept->rows = range;
    kept += size != 0 ? 1 : 0;
    rows += size;
  }
  frontier.size = kept - frontier.storage.data();
  frontier.rows = rows;
}

// Ids are their own hash, which keeps neighbours together. The second hash keeps two runs of ids
// that collide from piling up.
inline uint32_t Sweeper::SlotOf(ValueId value, const Slot* slots, uint32_t slot_mask) {
  uint32_t slot = value & slot_mask;
  while (std::min<Word>(slots[slot].lanes, slots[slot].value ^ value) != 0) [[unlikely]] {
    slot = (slot + (value * 0x9E3779B1U >> 12 | 1)) & slot_mask;
  }
  return slot;
}

// One loop over the rows of all entries, since a loop for each would end unpredictably.
void Sweeper::Spread(Frontier& leaf, const ValueId* targets) {
  const uint32_t rows = leaf.rows;
  const uint32_t slot_mask = slot_mask_ = std::max(kFewestSlots, std::bit_ceil(2 * rows)) - 1;
  if (slots_.size() <= slot_mask) {
    slots_.resize(slot_mask + 1);
    used_slots_.resize(slot_mask + 1);
    starts_.resize(slot_mask + 1);
  }
  uint8_t* const starts = starts_.data();
  uint32_t rows_before = 0;
  for (Entry& entry : leaf.entries()) {
    starts[rows_before] = 1;
    const uint32_t size = entry.rows.size();
    entry.rows.begin -= rows_before;
    rows_before += size;
  }
  starts[0] = 0;
  Slot* const slots = slots_.data();
  uint32_t* used = used_slots_.data();
  const Entry* entry = leaf.storage.data();
  for (uint32_t row = 0; row < rows; ++row) {
    entry += starts[row];
    const ValueId value = targets[entry->rows.begin + row];
    const uint32_t slot = SlotOf(value, slots, slot_mask);
    const Word earlier = slots[slot].lanes;
    slots[slot].lanes = earlier | entry->lanes;
    slots[slot].value = value;
    *used = slot;
    used += earlier == 0 ? 1 : 0;
  }
  used_count_ = used - used_slots_.data();
  std::fill_n(starts, rows, 0);
}

Word Sweeper::Withhold(const Sweep& sweep, const Sweep::Vertex& vertex) {
  // All lookups come first, because a slot that loses its lanes would end a search early.
  clashes_.clear();
  for (const bool is_given : {true, false}) {
    for (const uint32_t other : BitsOf(vertex.differs_from)) {
      if (sweep.vertices[other].is_given != is_given) continue;
      for (const Entry& entry : frontiers_[other].entries()) {
        const uint32_t slot = SlotOf(entry.value, slots_.data(), slot_mask_);
        if ((slots_[slot].lanes & entry.lanes) != 0)
          clashes_.push_back({entry.lanes, slot, is_given});
      }
    }
  }
  Word left = 0;
  for (const Clash& clash : clashes_) {
    Slot& slot = slots_[clash.slot];
    const Word lanes = slot.lanes & clash.lanes;
    slot.lanes &= ~lanes;
    if (clash.is_certain || lanes == 0) continue;
    if (vertex.set.words != nullptr && !vertex.set.Holds(slot.value)) continue;
    doubtful_.push_back({lanes, slot.value});
    left |= lanes;
  }
  return left;
}

Word Sweeper::Collect(const SetView& set, Frontier& frontier) {
  const SetView members = set;
  Entry* kept = frontier.Reserve(used_count_);
  Slot* const slots = slots_.data();
  Word left = 0;
  for (const uint32_t slot : std::span(used_slots_).first(used_count_)) {
    const ValueId value = slots[slot].value;
    const Word is_member = members.words == nullptr || members.Holds(value) ? 1 : 0;
    const Word lanes = std::exchange(slots[slot].lanes, 0) * is_member;
    kept->lanes = lanes;
    kept->value = value;
    kept += is_member;
    left |= lanes;
  }
  frontier.size = kept - frontier.storage.data();
  return left;
}

Word Sweeper::Intersect(Frontier& frontier) {
  Entry* kept = frontier.storage.data();
  Slot* const slots = slots_.data();
  const uint32_t slot_mask = slot_mask_;
  Word left = 0;
  for (const Entry& entry : frontier.entries()) {
    const Word lanes = entry.lanes & slots[SlotOf(entry.value, slots, slot_mask)].lanes;
    kept->value = entry.value;
    kept->lanes = lanes;
    kept += lanes != 0 ? 1 : 0;
    left |= lanes;
  }
  frontier.size = kept - frontier.storage.data();
  for (const uint32_t slot : std::span(used_slots_).first(used_count_)) slots[slot].lanes = 0;
  return left;
}

}  // namespace rulecov
