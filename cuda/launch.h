#pragma once

#include <array>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/refusal.h"
#include "cuda/channel.h"
#include "cuda/records.h"

namespace rulecov::reason {
inline constexpr Reason kLaunchTooLarge{"LAUNCH_TOO_LARGE", absl::StatusCode::kResourceExhausted};
inline constexpr Reason kAlreadyGathered{"ALREADY_GATHERED", absl::StatusCode::kFailedPrecondition};
}  // namespace rulecov::reason

// The launch contract: host records go in and result records come out, and only these types lead
// from one to the other.
namespace rulecov::gpu {

// Host records for an In parameter. They are read when the launch is queued, and not before.
struct Records {
  template <typename Record>
  explicit Records(const std::vector<Record>& records)
      : layout(&LayoutOf<Record>()), bytes(std::as_bytes(std::span(records))) {}
  template <typename Record>
  explicit Records(const std::vector<Record>&& temporary) = delete;

  const RecordLayout* layout;
  std::span<const std::byte> bytes;
};

// Names result records, for Out parameters and then for Gathered.
template <typename Record>
class Output {
 private:
  friend class LaunchSpec;
  friend class Gathered;
  explicit Output(size_t index) : index_(index) {}

  size_t index_;
};

// Kernel calls to run in order. Making one touches no device.
class LaunchSpec {
 public:
  // The memory, which must lie within one allocation, is zeroed before the first kernel.
  void Zero(std::span<std::byte> device) { zeroed_.push_back(device); }

  template <typename Record>
  Output<Record> AddOutput(size_t length) {
    outputs_.push_back({&LayoutOf<Record>(), length});
    return Output<Record>(outputs_.size() - 1);
  }

  template <typename... Parameters, typename... Given>
  void Call(const Kernel<Parameters...>& kernel, uint32_t blocks, const Given&... given) {
    static_assert(sizeof...(Given) == sizeof...(Parameters),
                  "a kernel takes one argument for each of its parameters");
    if constexpr (sizeof...(Given) == sizeof...(Parameters)) {
      calls_.push_back(
          {reinterpret_cast<const void*>(kernel.entry),
           blocks,
           {Bind(Parameters::kName, std::type_identity<typename Parameters::Type>{}, given)...}});
    }
  }

 private:
  friend class Launch;

  struct Binding {
    const char* name;
    alignas(8) std::array<std::byte, 64> value = {};  // As the kernel receives it.
    const RecordLayout* expected = nullptr;           // Null for a plain value.
    const RecordLayout* declared = nullptr;
    std::span<const std::byte> records;
    std::optional<size_t> output;
  };

  struct KernelCall {
    const void* entry;
    uint32_t blocks;
    std::vector<Binding> bindings;
  };

  // Where one array of records lies in a channel: each leaf in turn.
  struct Columns {
    const RecordLayout* layout;
    size_t length;
    std::vector<uint32_t> offsets;
  };

  template <typename T, typename Given>
  Binding Bind(const char* name, std::type_identity<T> /*parameter*/, const Given& given) {
    static_assert(std::is_same_v<T, Given>, "an argument must have its parameter's exact type");
    const std::span bytes = std::as_bytes(std::span<const T, 1>(&given, 1));
    static_assert(std::is_trivially_copyable_v<T> &&
                  decltype(bytes)::extent <= sizeof(Binding::value));
    Binding binding{name};
    std::memcpy(binding.value.data(), bytes.data(), bytes.size());
    return binding;
  }

  template <template <typename> class Fields>
  Binding Bind(const char* name, std::type_identity<In<Fields>> /*parameter*/,
               const Records& given) {
    static_assert(sizeof(In<Fields>) <= sizeof(Binding::value));
    return {name, {}, &LayoutOf<Fields<uint32_t>>(), given.layout, given.bytes};
  }

  template <template <typename> class Fields, typename Record>
  Binding Bind(const char* name, std::type_identity<Out<Fields>> /*parameter*/,
               const Output<Record>& given) {
    static_assert(sizeof(Out<Fields>) <= sizeof(Binding::value));
    return {name, {}, &LayoutOf<Fields<uint32_t>>(), &LayoutOf<Record>(), {}, given.index_};
  }

  std::vector<std::span<std::byte>> zeroed_;
  std::vector<Columns> outputs_;
  std::vector<KernelCall> calls_;
};

class Gathered {
 public:
  // The output must be one of this launch's.
  template <typename Record>
  std::span<const Record> operator[](Output<Record> output) const {
    const std::vector<std::byte>& bytes = outputs_.at(output.index_);
    return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
  }

 private:
  friend class Launch;
  std::vector<std::vector<std::byte>> outputs_;
};

// Queued work, with the channel that holds its buffers. Dropping it drains the stream.
class [[nodiscard]] Launch {
 public:
  // Checks every layout before any transfer, scatters the records, and returns once all is queued.
  // The kernels start after those of the pair's other channel have ended.
  [[nodiscard]] static absl::StatusOr<Launch> Queue(ChannelLease channel, LaunchSpec spec);

  // Drains the stream, turns the leaves back into records and gives up the channel. A second call
  // is refused.
  [[nodiscard]] absl::StatusOr<Gathered> Gather();

 private:
  using Columns = LaunchSpec::Columns;
  using Binding = LaunchSpec::Binding;

  explicit Launch(ChannelLease channel) : channel_(std::move(channel)) {}

  static absl::Status CheckLayouts(const LaunchSpec& spec);
  absl::Status Reserve(Columns& columns);
  void Lower(const Columns& columns, Binding& binding) const;
  absl::Status ScatterInput(Binding& binding);
  absl::Status Submit(LaunchSpec& spec, size_t input_bytes);

  ChannelLease channel_;
  std::vector<Columns> outputs_;
};

}  // namespace rulecov::gpu
