#include "cuda/resident.h"

#include <algorithm>

#include "core/base/status_macros.h"

namespace rulecov::gpu {
namespace {

absl::Status NoRoomInChunk() {
  return Refuse(reason::kLaunchTooLarge, "a pattern has too many steps");
}

}  // namespace

Resident::Resident(const std::shared_ptr<const Dataset>& dataset, MemoryPool& pool,
                   const GpuOptions& options)
    : dataset_(dataset),
      address_(dataset.get()),
      blocks_(pool, options.slab_bytes),
      bitmaps_(pool, options.slab_bytes),
      memory_([this, own = options.planner_bytes](size_t total) {
        const size_t covered = own + borrowed_->bytes();
        return total <= covered || borrowed_->Grow(total - covered).ok();
      }) {
  const auto list = [&](std::span<const uint32_t> block) {
    placed_blocks_[block.data()] = nullptr;
  };
  for (const Relation* relation : dataset->AllRelations()) {
    for (const Index& index : relation->indexes()) list(index.block());
  }
  for (const auto& [head, examples] : dataset->examples()) {
    list(examples.block());
    for (uint32_t i = 0; i < examples.arity(); ++i) list(examples.by_value(i).block());
  }
}

absl::StatusOr<bool> Resident::Plan(const CheckedBatch& batch, uint32_t rule,
                                    const PlanLimits& limits, Chunk& chunk, Reservation& borrowed) {
  chunk_ = &chunk;
  borrowed_ = &borrowed;
  Coverage coverage;
  bool planned = false;
  try {
    if (!planner_) planner_.emplace(static_cast<Executor&>(*this));
    planned = planner_->Cover(batch, rule, limits, coverage) != Outcome::kGaveUp;
  } catch (const MemoryShortage&) {
    error_.Update(absl::ResourceExhaustedError("the host is out of memory for planning"));
  }
  RULECOV_RETURN_IF_ERROR(error_);
  if (!planned) return false;
  if (!chunk.AddRule(rule, std::move(coverage), limits.want_bitsets)) return NoRoomInChunk();
  return true;
}

void Resident::DropBitmaps() {
  planner_.reset();
  bitmaps_.Clear();
  placed_others_.clear();
  failed_walks_.clear();
  error_ = absl::OkStatus();
}

// The planner may compute with the address returned, but no step that uses it is queued.
template <typename T>
T* Resident::Interrupt(const absl::Status& error) {
  static Word nowhere = 0;
  error_.Update(error);
  return reinterpret_cast<T*>(&nowhere);
}

Word* Resident::Allocate(size_t words) {
  if (interrupted()) return Interrupt<Word>(error_);
  const size_t held = bitmaps_.bytes();
  const auto bitmap = bitmaps_.Allocate(words * sizeof(Word));
  if (!bitmap.ok()) return Interrupt<Word>(bitmap.status());
  chunk_->Zero(*bitmap, bitmaps_.bytes() != held);
  return reinterpret_cast<Word*>(bitmap->data());
}

const uint32_t* Resident::Place(std::span<const uint32_t> block, uint64_t owner) {
  const auto stored = placed_blocks_.find(block.data());
  const bool lasting = stored != placed_blocks_.end();
  const uint32_t*& copy = lasting ? stored->second : placed_others_[{block.data(), owner}];
  if (copy == nullptr) copy = Upload(block, lasting ? blocks_ : bitmaps_);
  return copy != nullptr ? copy : Interrupt<uint32_t>(error_);
}

// Returns null after an error.
const uint32_t* Resident::Upload(std::span<const uint32_t> block, DeviceArena& arena) {
  if (interrupted()) return nullptr;
  const auto room = arena.Allocate(block.size_bytes());
  error_ = room.status();
  if (room.ok() && !block.empty()) error_ = chunk_->Upload(std::as_bytes(block), room->data());
  return interrupted() ? nullptr : reinterpret_cast<const uint32_t*>(room->data());
}

const void* Resident::Stage(std::span<const std::byte> bytes) {
  const std::byte* const address = chunk_->Stage(bytes);
  return address != nullptr ? address : Interrupt<std::byte>(NoRoomInChunk());
}

template <typename Step>
void Resident::Queue(const Step& step, const StepInfo& info) {
  if (!interrupted() && !chunk_->Add(step, info)) error_ = NoRoomInChunk();
}

std::optional<double> Resident::Run(const WalkStep& step, const StepInfo& info) {
  Queue(step, info);
  if (interrupted()) return std::nullopt;
  // The guess is that each lane binds every level once.
  return std::min(info.work, 1.0 * step.candidates.window.size * step.level_count * kWorkPerTest);
}

}  // namespace rulecov::gpu
