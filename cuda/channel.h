#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "cuda/memory.h"
#include "cuda/runtime.h"

namespace rulecov::gpu {

// What one launch needs to itself: a stream, a pinned staging buffer, and the buffer's twin on the
// device. Places in both are named by their offset.
class Channel {
 public:
  // Returns nothing if the buffer is full. Offsets are multiples of 8.
  std::optional<uint32_t> Reserve(size_t bytes);
  std::optional<uint32_t> Stage(std::span<const std::byte> bytes);

  std::byte* device() const { return device_.get(); }
  size_t used() const { return used_; }
  size_t capacity() const { return capacity_; }
  Stream& stream() { return *stream_; }

 private:
  friend class ChannelPair;
  friend class Launch;
  friend struct DrainAndRelease;

  Buffer host_;
  Buffer device_;
  std::unique_ptr<Stream> stream_;
  Stream* peer_ = nullptr;
  size_t capacity_ = 0;
  size_t used_ = 0;
  bool leased_ = false;
};

struct DrainAndRelease {
  void operator()(Channel* channel) const;
};

using ChannelLease = std::unique_ptr<Channel, DrainAndRelease>;

// Two channels, so that one launch is staged and copied while the other's kernels run. It must
// outlive its leases. Not thread-safe.
class ChannelPair {
 public:
  static absl::StatusOr<std::unique_ptr<ChannelPair>> Make(Gpu& gpu, size_t staging_bytes);

  // Null if both are leased.
  ChannelLease Lease();

 private:
  std::array<Channel, 2> channels_;
};

}  // namespace rulecov::gpu
