#include "cuda/chunk.h"

#include <algorithm>
#include <bit>

#include "core/backend/bitsets.h"
#include "core/base/status_macros.h"

namespace rulecov::gpu {
namespace {

// Keeps the thread numbers of one kernel call, and so the count of its deferred lanes, in 32 bits.
constexpr uint64_t kMostTiles = uint64_t{1} << 26;

// A chunk ends once it passes one of these.
constexpr uint64_t kChunkTiles = uint64_t{1} << 22;
constexpr uint64_t kChunkLanes = uint64_t{1} << 22;
constexpr double kChunkWork = 2e9;

void AppendBitsets(const ExampleSet& examples, const Coverage& coverage,
                   std::span<const WordHalves> halves, ResultChunk& results) {
  std::vector<Word> words(examples.stride() / kWordBits);
  size_t next = 0;
  for (const Conjunction* side : {&coverage.positives, &coverage.negatives}) {
    for (uint32_t i = 0; i < side->word_count; ++i) {
      words[side->first_word + i] |= std::bit_cast<Word>(halves[next++]);
    }
  }
  auto [positives, negatives] = SplitBitsets(words, examples);
  results.positive_bits.push_back(std::move(positives));
  results.negative_bits.push_back(std::move(negatives));
}

}  // namespace

std::byte* Chunk::Stage(std::span<const std::byte> bytes) {
  const std::optional<uint32_t> offset = channel_->Stage(bytes);
  return offset ? channel_->device() + *offset : nullptr;
}

absl::Status Chunk::Upload(std::span<const std::byte> host, std::byte* device) {
  return channel_->stream().Upload(host, device);
}

void Chunk::Zero(std::span<std::byte> bitmap, bool starts_allocation) {
  if (starts_allocation || bitmaps_.empty() ||
      std::to_address(bitmaps_.back().end()) != bitmap.data()) {
    bitmaps_.push_back(bitmap);
  } else {
    bitmaps_.back() = {bitmaps_.back().data(), bitmaps_.back().size() + bitmap.size()};
  }
}

template <typename Step>
bool Chunk::AddTask(std::vector<Task>& tasks, const Step& step, uint64_t tiles) {
  static_assert(std::is_trivially_copyable_v<Step> && alignof(Step) <= 8);
  if (tiles == 0) return true;
  const uint64_t end_tile = (tasks.empty() ? 0 : tasks.back().end_tile) + tiles;
  if (end_tile > kMostTiles) return false;
  const std::optional<uint32_t> offset = channel_->Stage(std::as_bytes(std::span(&step, 1)));
  if (!offset) return false;
  tasks.push_back({static_cast<uint32_t>(end_tile), *offset});
  tiles_ += tiles;
  return true;
}

bool Chunk::Add(const ScanStep& step, const StepInfo& info) {
  work_ += info.work;
  if (step.complement && !AddTask(fills_, step, DivideUp(step.out.word_count(), kWordsPerTile))) {
    return false;
  }
  const RowRange rows = RowsOf(step);
  return rows.empty() ||
         AddTask(waves_[info.wave].scans, step, DivideUp(rows.size(), kRowsPerScanTile));
}

bool Chunk::Add(const GatherStep& step, const StepInfo& info) {
  work_ += info.work;
  return AddTask(waves_[info.wave].gathers, step,
                 DivideUp(step.out.word_count(), kWordsPerGatherTile));
}

bool Chunk::Add(const ProductStep& step, const StepInfo& info) {
  work_ += info.work;
  return AddTask(waves_[info.wave].products, step, DivideUp(ThreadsOf(step), kWarpSize));
}

bool Chunk::Add(const WalkStep& step, const StepInfo& info) {
  Wave& wave = waves_[info.wave];
  if (wave.queue_counts == nullptr) {
    constexpr std::array<uint32_t, 3> kZeros = {};
    wave.queue_counts = reinterpret_cast<uint32_t*>(Stage(std::as_bytes(std::span(kZeros))));
    if (wave.queue_counts == nullptr) return false;
  }
  const QueuedWalk walk{step, static_cast<uint32_t>(walk_serials_.size())};
  walk_serials_.push_back(step.serial);
  lanes_ += step.candidates.window.size;
  return AddTask(wave.walks, walk, uint64_t{WordCount(step.candidates.window)} * kWalkTilesPerWord);
}

bool Chunk::AddRule(uint32_t rule, Coverage coverage, bool want_bitsets) {
  if (channel_->capacity() - channel_->used() < 2 * sizeof(Tally)) return false;
  const auto record = static_cast<uint32_t>(entries_.size());
  const auto first_word = static_cast<uint32_t>(word_count_);
  const Entry& entry = entries_.emplace_back(Entry{rule, std::move(coverage), first_word});
  for (const bool positive : {true, false}) {
    const Conjunction& side = positive ? entry.coverage.positives : entry.coverage.negatives;
    // It cannot fail: the room was there, and a chunk ends far below the most tiles.
    AddTask(tallies_, Tally{side, record, static_cast<uint32_t>(word_count_), positive},
            DivideUp(side.word_count, kWordsPerTile));
    if (want_bitsets) word_count_ += side.word_count;
  }
  return true;
}

bool Chunk::full() const {
  const size_t bytes =
      channel_->used() + word_count_ * sizeof(Word) + entries_.size() * sizeof(Counts);
  return bytes > channel_->capacity() / 2 || tiles_ > kChunkTiles || lanes_ > kChunkLanes ||
         work_ > kChunkWork;
}

template <typename TileKernel, typename... More>
void Chunk::CallTiles(const TileKernel& kernel, const std::vector<Task>& tasks,
                      const More&... more) {
  if (tasks.empty()) return;
  const std::byte* const staged = channel_->device();
  spec_.Call(kernel, DivideUp(tasks.back().end_tile, kWarpsPerBlock), Records(tasks), staged,
             more...);
}

// Later waves read a walk's bitmap, so its retries are queued now, whether or not any lane will
// need them. The last queue has no room: a lane that reaches it fails its walk.
void Chunk::CallWalks(const Kernels& kernels, const WalkResources& walking, const Wave& wave) {
  if (wave.walks.empty()) return;
  const LaneQueue first{walking.queues[0], wave.queue_counts, walking.queue_capacity};
  const LaneQueue second{walking.queues[1], wave.queue_counts + 1, walking.queue_capacity};
  const LaneQueue last{nullptr, wave.queue_counts + 2, 0};
  CallTiles(kernels.walk, wave.walks, first, walking.first_work, *verdicts_);
  spec_.Call(kernels.retry, walking.retry_blocks, first, second, walking.retry_work, *verdicts_);
  spec_.Call(kernels.retry, walking.retry_blocks, second, last, walking.retry_work, *verdicts_);
}

absl::Status Chunk::Queue(const Kernels& kernels, const WalkResources& walking) {
  counts_ = spec_.AddOutput<Counts>(entries_.size());
  words_ = spec_.AddOutput<WordHalves>(word_count_);
  verdicts_ = spec_.AddOutput<Verdict>(walk_serials_.size());
  for (const std::span<std::byte> bitmaps : bitmaps_) spec_.Zero(bitmaps);
  CallTiles(kernels.fill, fills_);
  for (const auto& [number, wave] : waves_) {
    CallTiles(kernels.scan, wave.scans);
    CallTiles(kernels.gather, wave.gathers);
    CallTiles(kernels.product, wave.products);
    CallWalks(kernels, walking, wave);
  }
  CallTiles(kernels.count, tallies_, *counts_, *words_);
  RULECOV_ASSIGN_OR_RETURN(launch_, Launch::Queue(std::move(channel_), std::move(spec_)));
  return absl::OkStatus();
}

absl::Status Chunk::Collect(absl::flat_hash_set<uint32_t>& failed_walks, Assignment& assignment) {
  RULECOV_ASSIGN_OR_RETURN(const Gathered gathered, launch_->Gather());
  for (size_t i = 0; i < walk_serials_.size(); ++i) {
    if (gathered[*verdicts_][i].failed != 0) failed_walks.insert(walk_serials_[i]);
  }
  const auto failed = [&](uint32_t serial) { return failed_walks.contains(serial); };
  const std::span<const Counts> counts = gathered[*counts_];
  ResultChunk& results = assignment.results;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (std::ranges::any_of(entry.coverage.walks, failed)) {
      assignment.for_cpu.push_back(entry.rule);
      continue;
    }
    results.rules.push_back(entry.rule);
    results.positives.push_back(counts[i].positives);
    results.negatives.push_back(counts[i].negatives);
    if (!assignment.options.wants_bitsets()) continue;
    AppendBitsets(assignment.batch.examples(entry.rule), entry.coverage,
                  gathered[*words_].subspan(entry.first_word), results);
  }
  return absl::OkStatus();
}

void Chunk::HandOverAll(Assignment& assignment) const {
  for (const Entry& entry : entries_) assignment.for_cpu.push_back(entry.rule);
}

}  // namespace rulecov::gpu
