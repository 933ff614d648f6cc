#pragma once

#include "cuda/warp.cuh"

// The kernels only deal out items: steps.h and walk.h say what an item does.
//
// Why they cannot race: bitmaps are zeroed before their step runs, and a launch reads only bitmaps
// that earlier launches finished. A word that it writes either belongs to one thread or is touched
// by atomics alone. Warps never wait for each other.
namespace rulecov::gpu {
namespace {

// Per multiprocessor. Left to aim for more, the compiler spills the walker's registers.
constexpr int kWalkBlocks = 8;

// Gives the bitmaps of complemented scans their background.
__global__ void __launch_bounds__(kBlockSize) Fill(In<TaskFields> tasks, const std::byte* staged) {
  const Tile<ScanStep> tile = FindTile<ScanStep>(tasks, staged);
  if (tile.step == nullptr) return;
  const size_t first = size_t{tile.index} * kWordsPerTile;
  const size_t end = Min(first + kWordsPerTile, tile.step->out.word_count());
  for (size_t word = first + ThreadInWarp(); word < end; word += kWarpSize) {
    tile.step->out.words[word] = tile.step->Background(word);
  }
}

// Whether some member of the driver lies among the keys of `rows`, which must not be empty.
__device__ bool DriverReaches(const ScanStep& step, RowRange rows) {
  const ValueId* keys = step.index.column(0);
  const Window span =
      step.driver.window.Intersect({keys[rows.begin], keys[rows.end - 1] - keys[rows.begin] + 1});
  return step.driver.NextFrom(span.first, span.end()) < span.end();
}

__global__ void __launch_bounds__(kBlockSize) Scan(In<TaskFields> tasks, const std::byte* staged) {
  const Tile<ScanStep> tile = FindTile<ScanStep>(tasks, staged);
  if (tile.step == nullptr) return;
  const ScanStep& step = *tile.step;
  const uint32_t first = RowsOf(step).begin + tile.index * kRowsPerScanTile;
  const RowRange rows{first, Min(first + kRowsPerScanTile, RowsOf(step).end)};
  const bool driven = step.driver.words != nullptr;
  if (driven && !DriverReaches(step, rows)) return;
  for (uint32_t row = rows.begin + ThreadInWarp(); row < rows.end; row += kWarpSize) {
    if (driven && !step.driver.Holds(step.index.column(0)[row])) continue;
    step.Emit(row, [&](Word* word, Word bit) {
      step.complement ? ClearBits(word, bit) : SetBits(word, bit);
    });
  }
}

// A thread for each bit; two ballots make a word.
__global__ void __launch_bounds__(kBlockSize)
    GatherLanes(In<TaskFields> tasks, const std::byte* staged) {
  const Tile<GatherStep> tile = FindTile<GatherStep>(tasks, staged);
  if (tile.step == nullptr) return;
  const BitmapView& out = tile.step->out;
  const uint32_t first = tile.index * kWordsPerGatherTile;
  const size_t end = Min(size_t{first} + kWordsPerGatherTile, out.word_count());
  for (uint32_t word = first; word < end; ++word) {
    uint32_t keys[kMaxDimensions];
    out.KeysOf(word / out.row_words, keys);
    const ValueId first_lane = (FirstWord(out.lanes()) + word % out.row_words) * kWordBits;
    Word bits = 0;
    for (uint32_t shift = 0; shift < kWordBits; shift += kWarpSize) {
      const ValueId lane = first_lane + shift + ThreadInWarp();
      bits |= Word{Ballot(out.lanes().Holds(lane) && tile.step->Bit(keys, lane))} << shift;
    }
    if (ThreadInWarp() == 0) out.words[word] = bits;
  }
}

// Neighbouring threads take neighbouring words of a row, so a warp serves 2,048 lanes at once.
__global__ void __launch_bounds__(kBlockSize)
    Product(In<TaskFields> tasks, const std::byte* staged) {
  const Tile<ProductStep> tile = FindTile<ProductStep>(tasks, staged);
  if (tile.step == nullptr) return;
  const ProductStep& step = *tile.step;
  const uint32_t thread = tile.index * kWarpSize + ThreadInWarp();
  if (thread >= ThreadsOf(step)) return;
  const auto words = static_cast<uint32_t>(step.out.word_count());
  const uint32_t word = thread % words;
  const uint32_t slice = ValueWordsPerThread(step);
  const uint32_t first = thread / words * slice;
  const uint32_t end = Min(first + slice, WordCount(step.values));
  ProductStep::Starts starts;
  step.Locate(word / step.out.row_words, starts);
  Word bits = 0;
  for (uint32_t value_word = first; value_word < end; ++value_word) {
    bits |= step.Contribution(starts, value_word, word % step.out.row_words);
  }
  if (bits != 0) SetBits(step.out.words + word, bits);
}

// In 32 bits, since the walk has no register to spare.
__device__ int32_t WorkPerThread(WorkLimits work, uint64_t warps) {
  return static_cast<int32_t>(
      Min<uint64_t>(DivideUp(work.per_launch, warps * kWarpSize), work.per_thread));
}

__device__ void Defer(const QueuedWalk& walk, ValueId lane, const LaneQueue& queue,
                      const Out<VerdictFields>& verdicts) {
  const uint32_t slot = Atomic<uint32_t>(*queue.count).fetch_add(1, kRelaxed);
  if (slot < queue.capacity) {
    queue.lanes[slot] = {&walk, lane, 0};
  } else {
    Atomic<uint32_t>(verdicts.leaves.failed[walk.verdict]).store(1, kRelaxed);
  }
}

// A thread for each candidate lane, with little work so that no lane holds up its warp for long.
__global__ void __launch_bounds__(kBlockSize, kWalkBlocks)
    Walk(In<TaskFields> tasks, const std::byte* staged, LaneQueue deferred, WorkLimits limits,
         Out<VerdictFields> verdicts) {
  const Tile<QueuedWalk> tile = FindTile<QueuedWalk>(tasks, staged);
  if (tile.step == nullptr) return;
  const WalkStep& step = tile.step->step;
  const SetView& candidates = step.candidates;
  const ValueId first_lane = FirstWord(candidates.window) * kWordBits + tile.index * kWarpSize;
  const ValueId lane = first_lane + ThreadInWarp();
  WalkOutcome outcome = WalkOutcome::kExhausted;
  if (candidates.Holds(lane)) {
    int64_t work = WorkPerThread(limits, uint64_t{gridDim.x} * kWarpsPerBlock);
    NoDeadEnds dead_ends;
    Walker walker(step);
    walker.Start(lane);
    outcome = walker.Run(work, dead_ends);
  }
  if (outcome == WalkOutcome::kOutOfWork) Defer(*tile.step, lane, deferred, verdicts);
  const Word found = Word{Ballot(outcome == WalkOutcome::kFound)} << first_lane % kWordBits;
  if (ThreadInWarp() == 0 && found != 0) {
    SetBits(step.out.words + tile.index / kWalkTilesPerWord, found);
  }
}

// Walks one warp's shares of a lane. Returns, to all its threads alike, whether the shares are
// exhausted or any warp has found a solution.
__device__ bool SettleShares(const WalkStep& step, ValueId lane, WalkShare share, int32_t work) {
  constexpr int32_t kWorkPerLook = 128 * kWorkPerTest;
  Word* word = step.out.words + (lane / kWordBits - FirstWord(step.candidates.window));
  const Word bit = Word{1} << lane % kWordBits;
  NoDeadEnds dead_ends;
  Walker walker(step);
  walker.Start(lane, share);
  bool running = true;
  for (; work > 0; work -= kWorkPerLook) {
    if (running) {
      int64_t portion = Min(work, kWorkPerLook);
      const WalkOutcome outcome = walker.Run(portion, dead_ends);
      if (outcome == WalkOutcome::kFound) SetBits(word, bit);
      running = outcome == WalkOutcome::kOutOfWork;
    }
    const bool found = (Atomic<Word>(*word).load(kRelaxed) & bit) != 0;
    if (Ballot(found) != 0 || Ballot(running) == 0) return true;
  }
  return false;
}

// Starts deferred lanes afresh, each spread over as many warps as the grid can spare.
__global__ void __launch_bounds__(kBlockSize, kWalkBlocks)
    Retry(LaneQueue retried, LaneQueue deferred, WorkLimits limits, Out<VerdictFields> verdicts) {
  const uint32_t lanes = Min(*retried.count, retried.capacity);
  if (lanes == 0) return;
  const uint32_t warps = gridDim.x * kWarpsPerBlock;
  const uint32_t parts = lanes < warps ? warps / lanes : 1;
  const int32_t work = WorkPerThread(limits, uint64_t{lanes} * parts);
  for (uint32_t item = WarpInGrid(); item < lanes * parts; item += warps) {
    DeferredLane& entry = retried.lanes[item / parts];
    const WalkShare share{item % parts * kWarpSize + ThreadInWarp(), parts * kWarpSize};
    if (SettleShares(entry.walk->step, entry.lane, share, work)) continue;
    if (ThreadInWarp() == 0 && Atomic<uint32_t>(entry.passed_on).exchange(1, kRelaxed) == 0) {
      Defer(*entry.walk, entry.lane, deferred, verdicts);
    }
  }
}

__global__ void __launch_bounds__(kBlockSize)
    Count(In<TaskFields> tasks, const std::byte* staged, Out<CountFields> counts,
          Out<WordFields> words) {
  const Tile<Tally> tile = FindTile<Tally>(tasks, staged);
  if (tile.step == nullptr) return;
  const Tally& tally = *tile.step;
  const uint32_t first = tile.index * kWordsPerTile;
  const uint32_t end = Min(first + kWordsPerTile, tally.conjunction.word_count);
  uint32_t count = 0;
  for (uint32_t word = first + ThreadInWarp(); word < end; word += kWarpSize) {
    const Word bits = tally.conjunction.At(word);
    count += __popcll(bits);
    if (words.length == 0) continue;
    words.leaves.low[tally.first_word + word] = static_cast<uint32_t>(bits);
    words.leaves.high[tally.first_word + word] = static_cast<uint32_t>(bits >> 32);
  }
  count = WarpSum(count);
  if (ThreadInWarp() != 0 || count == 0) return;
  uint32_t* side = tally.positive ? counts.leaves.positives : counts.leaves.negatives;
  Atomic<uint32_t>(side[tally.record]).fetch_add(count, kRelaxed);
}

Kernels ListKernels() {
  return {.fill = {Fill},
          .scan = {Scan},
          .gather = {GatherLanes},
          .product = {Product},
          .walk = {Walk},
          .retry = {Retry},
          .count = {Count}};
}

}  // namespace
}  // namespace rulecov::gpu
