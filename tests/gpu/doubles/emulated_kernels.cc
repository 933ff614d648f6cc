#include "tests/gpu/doubles/emulated_kernels.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <tuple>

#include "tests/gpu/doubles/cuda_language.h"
// These need the language first.
#include "cuda/kernels.cuh"
#include "tests/gpu/bench/flat_scan_kernel.cuh"

namespace rulecov::gpu {
namespace {

using Addresses = std::vector<const void*>;

Addresses AddressesIn(const ScanStep& step) {
  Addresses all = {step.out.words, step.index.block, step.driver.words};
  for (const auto& filter : std::span(step.filters, step.filter_count)) {
    all.push_back(filter.set.words);
  }
  return all;
}

Addresses AddressesIn(const GatherStep& step) {
  Addresses all = {step.out.words, step.in.words};
  for (const auto& source : std::span(step.sources, step.in.dimensions)) {
    all.push_back(source.column);
  }
  return all;
}

Addresses AddressesIn(const ProductStep& step) {
  Addresses all = {step.out.words};
  for (const auto& operand : std::span(step.operands, step.operand_count)) {
    all.push_back(operand.words);
  }
  return all;
}

Addresses AddressesIn(const QueuedWalk& walk) {
  const WalkStep& step = walk.step;
  Addresses all = {step.out.words, step.candidates.words, step.levels, step.probes, step.examples};
  for (const WalkLevel& level : std::span(step.levels, step.level_count)) {
    all.push_back(level.set.words);
  }
  for (const WalkProbe& probe : std::span(step.probes, step.probe_count)) {
    if (probe.kind == WalkProbe::Kind::kRows) all.push_back(probe.index.block);
    if (probe.kind == WalkProbe::Kind::kBitmap) all.push_back(probe.bitmap.words);
  }
  return all;
}

Addresses AddressesIn(const Tally& tally) {
  Addresses all(tally.conjunction.operand_count);
  std::copy_n(tally.conjunction.operands, all.size(), all.begin());
  return all;
}

template <typename Step>
Addresses AddressesOfCall(const In<TaskFields>& tasks, const std::byte* staged, const auto&...) {
  Addresses all = {tasks.leaves.end_tile, tasks.leaves.offset, staged};
  for (const uint32_t offset : std::span(tasks.leaves.offset, tasks.length)) {
    const Addresses more = AddressesIn(*reinterpret_cast<const Step*>(staged + offset));
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

template <typename Step>
Addresses AddressesOfCall(const LaneQueue& from, const LaneQueue& to, const auto&...) {
  return {from.lanes, from.count, to.lanes, to.count};
}

template <typename Step>
Addresses AddressesOfCall(const FlatScanRule* rules, const auto&...) {
  return {rules, rules->examples, rules->rule.atoms[0].relation.cells};
}

template <typename T>
T ArgumentAt(const void* address) {
  T value;
  const std::span bytes = std::as_writable_bytes(std::span(&value, 1));
  std::memcpy(bytes.data(), address, bytes.size());
  return value;
}

template <typename Step, typename... Types>
EmulatedCall BindTo(std::string_view name, void (*entry)(Types...), void** arguments) {
  const auto next = [&] { return *arguments++; };
  const std::tuple<Types...> values{ArgumentAt<Types>(next())...};
  const auto addresses = [](const Types&... each) { return AddressesOfCall<Step>(each...); };
  return {name, [=] { std::apply(entry, values); }, [=] { return std::apply(addresses, values); }};
}

}  // namespace

const Kernels& EmulatedKernels() {
  static const Kernels kKernels = ListKernels();
  return kKernels;
}

FlatScanKernel EmulatedFlatScan() { return {FlatScan}; }

EmulatedCall BindEmulated(const void* kernel, void** arguments) {
  const auto is = [&](auto* entry) { return kernel == reinterpret_cast<const void*>(entry); };
  if (is(Fill)) return BindTo<ScanStep>("fill", Fill, arguments);
  if (is(Scan)) return BindTo<ScanStep>("scan", Scan, arguments);
  if (is(GatherLanes)) return BindTo<GatherStep>("gather", GatherLanes, arguments);
  if (is(Product)) return BindTo<ProductStep>("product", Product, arguments);
  if (is(Walk)) return BindTo<QueuedWalk>("walk", Walk, arguments);
  if (is(Retry)) return BindTo<QueuedWalk>("retry", Retry, arguments);
  if (is(FlatScan)) return BindTo<FlatScanRule>("flat scan", FlatScan, arguments);
  return BindTo<Tally>("count", Count, arguments);
}

}  // namespace rulecov::gpu
