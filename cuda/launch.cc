#include "cuda/launch.h"

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace rulecov::gpu {
namespace {

template <typename Byte, typename Columns>
std::vector<std::span<Byte>> ColumnSpans(const Columns& columns, Byte* base) {
  std::vector<std::span<Byte>> spans;
  spans.reserve(columns.offsets.size());
  for (const Leaf& leaf : columns.layout->leaves()) {
    spans.emplace_back(base + columns.offsets[spans.size()], columns.length * WidthOf(leaf.type));
  }
  return spans;
}

}  // namespace

absl::StatusOr<Launch> Launch::Queue(ChannelLease channel, LaunchSpec spec) {
  RULECOV_RETURN_IF_ERROR(CheckLayouts(spec));
  Launch launch(std::move(channel));
  for (LaunchSpec::KernelCall& call : spec.calls_) {
    for (Binding& binding : call.bindings) {
      if (binding.expected == nullptr || binding.output) continue;
      RULECOV_RETURN_IF_ERROR(launch.ScatterInput(binding));
    }
  }
  const size_t input_bytes = launch.channel_->used();
  launch.outputs_ = std::move(spec.outputs_);
  for (Columns& output : launch.outputs_) RULECOV_RETURN_IF_ERROR(launch.Reserve(output));
  RULECOV_RETURN_IF_ERROR(launch.Submit(spec, input_bytes));
  return launch;
}

absl::Status Launch::CheckLayouts(const LaunchSpec& spec) {
  for (const LaunchSpec::KernelCall& call : spec.calls_) {
    for (const Binding& binding : call.bindings) {
      if (binding.expected == nullptr) continue;
      RULECOV_RETURN_IF_ERROR(CheckSameLayout(binding.name, *binding.expected, *binding.declared));
    }
  }
  return absl::OkStatus();
}

absl::Status Launch::Reserve(Columns& columns) {
  for (const Leaf& leaf : columns.layout->leaves()) {
    const std::optional<uint32_t> offset = channel_->Reserve(columns.length * WidthOf(leaf.type));
    if (!offset) {
      return Refuse(reason::kLaunchTooLarge,
                    absl::StrCat(columns.length, " records of ", columns.layout->ToString(),
                                 " do not fit the staging buffer"));
    }
    columns.offsets.push_back(*offset);
  }
  return absl::OkStatus();
}

// Writes a Leaves: one device address for each leaf, then the length that they share.
void Launch::Lower(const Columns& columns, Binding& binding) const {
  std::byte* next = binding.value.data();
  for (const uint32_t offset : columns.offsets) {
    const std::byte* const address = channel_->device() + offset;
    std::memcpy(next, static_cast<const void*>(&address), sizeof(address));
    next += sizeof(address);
  }
  const auto length = static_cast<uint32_t>(columns.length);
  std::memcpy(next, &length, sizeof(length));
}

absl::Status Launch::ScatterInput(Binding& binding) {
  Columns columns{binding.declared, binding.records.size() / binding.declared->stride()};
  RULECOV_RETURN_IF_ERROR(Reserve(columns));
  Lower(columns, binding);
  return Scatter(*columns.layout, binding.records, ColumnSpans(columns, channel_->host_.get()))
      .status();
}

absl::Status Launch::Submit(LaunchSpec& spec, size_t input_bytes) {
  Stream& stream = channel_->stream();
  std::byte* const host = channel_->host_.get();
  const std::span results(channel_->device() + input_bytes, channel_->used() - input_bytes);
  RULECOV_RETURN_IF_ERROR(stream.Upload({host, input_bytes}, channel_->device()));
  RULECOV_RETURN_IF_ERROR(stream.Zero(results));
  RULECOV_RETURN_IF_ERROR(stream.WaitForMark(*channel_->peer_));
  for (const std::span<std::byte> range : spec.zeroed_) RULECOV_RETURN_IF_ERROR(stream.Zero(range));
  std::vector<void*> arguments;
  for (LaunchSpec::KernelCall& call : spec.calls_) {
    if (call.blocks == 0) continue;
    arguments.clear();
    for (Binding& binding : call.bindings) {
      if (binding.output) Lower(outputs_.at(*binding.output), binding);
      arguments.push_back(binding.value.data());
    }
    RULECOV_RETURN_IF_ERROR(stream.Launch(call.entry, call.blocks, arguments.data()));
  }
  RULECOV_RETURN_IF_ERROR(stream.Mark());
  return stream.Download(results.data(), {host + input_bytes, results.size()});
}

absl::StatusOr<Gathered> Launch::Gather() {
  if (channel_ == nullptr) return Refuse(reason::kAlreadyGathered, "a launch is gathered once");
  const ChannelLease channel = std::move(channel_);
  RULECOV_RETURN_IF_ERROR(channel->stream().Drain());
  Gathered gathered;
  for (const Columns& output : outputs_) {
    auto& records = gathered.outputs_.emplace_back(output.length * output.layout->stride());
    RULECOV_RETURN_IF_ERROR(rulecov::Gather(
        *output.layout, ColumnSpans<const std::byte>(output, channel->host_.get()), records));
  }
  return gathered;
}

}  // namespace rulecov::gpu
