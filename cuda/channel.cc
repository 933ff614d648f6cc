#include "cuda/channel.h"

#include <algorithm>

#include "core/base/status_macros.h"

namespace rulecov::gpu {

std::optional<uint32_t> Channel::Reserve(size_t bytes) {
  if (AlignedSize(bytes) > capacity_ - used_) return std::nullopt;
  return std::exchange(used_, used_ + AlignedSize(bytes));
}

std::optional<uint32_t> Channel::Stage(std::span<const std::byte> bytes) {
  const std::optional<uint32_t> offset = Reserve(bytes.size());
  if (offset) std::ranges::copy(bytes, host_.get() + *offset);
  return offset;
}

void DrainAndRelease::operator()(Channel* channel) const {
  // Nobody reads this work's results, and an error that is sticky will meet the next call too.
  channel->stream_->Drain().IgnoreError();
  channel->used_ = 0;
  channel->leased_ = false;
}

absl::StatusOr<std::unique_ptr<ChannelPair>> ChannelPair::Make(Gpu& gpu, size_t staging_bytes) {
  auto pair = std::make_unique<ChannelPair>();
  for (Channel& channel : pair->channels_) {
    RULECOV_ASSIGN_OR_RETURN(channel.host_,
                             AllocateBuffer(gpu, MemoryKind::kPinned, staging_bytes));
    RULECOV_ASSIGN_OR_RETURN(channel.device_,
                             AllocateBuffer(gpu, MemoryKind::kDevice, staging_bytes));
    RULECOV_ASSIGN_OR_RETURN(channel.stream_, gpu.MakeStream());
    channel.capacity_ = staging_bytes;
  }
  auto& [first, second] = pair->channels_;
  first.peer_ = second.stream_.get();
  second.peer_ = first.stream_.get();
  return pair;
}

ChannelLease ChannelPair::Lease() {
  for (Channel& channel : channels_) {
    if (!std::exchange(channel.leased_, true)) return ChannelLease(&channel);
  }
  return nullptr;
}

}  // namespace rulecov::gpu
