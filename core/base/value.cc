#include "core/base/value.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace rulecov {
namespace {

constexpr ValueId kUnassigned = std::numeric_limits<ValueId>::max();

}  // namespace

ValueView UnsignedValue(uint64_t number) {
  if (number > uint64_t{std::numeric_limits<int64_t>::max()}) return number;
  return static_cast<int64_t>(number);
}

ValueView ViewOf(const Value& value) {
  if (const auto* symbol = std::get_if<std::string>(&value)) return std::string_view(*symbol);
  if (const auto* number = std::get_if<uint64_t>(&value)) return UnsignedValue(*number);
  return std::get<int64_t>(value);
}

Value CopyOf(ValueView value) {
  if (const auto* symbol = std::get_if<std::string_view>(&value)) return std::string(*symbol);
  if (const auto* number = std::get_if<uint64_t>(&value)) return *number;
  return std::get<int64_t>(value);
}

ValueId ValueTable::Intern(ValueView value) {
  if (const auto* symbol = std::get_if<std::string_view>(&value)) return InternSymbol(*symbol);
  if (const auto* number = std::get_if<uint64_t>(&value)) value = UnsignedValue(*number);
  if (const auto* number = std::get_if<int64_t>(&value)) return InternSigned(*number);
  auto [entry, added] = unsigned_ids_.try_emplace(std::get<uint64_t>(value));
  if (added) entry->second = Append(Kind::kUnsigned, entry->first);
  return entry->second;
}

void ValueTable::InternAll(std::span<const int64_t> numbers, std::vector<ValueId>& ids) {
  if (numbers.empty()) return;
  numbers_seen_ += numbers.size();
  const auto largest = static_cast<uint64_t>(std::ranges::max(numbers));
  if (largest >= small_ids_.size() && largest < 4 * numbers_seen_) {
    small_ids_.resize(std::bit_ceil(largest + 1), kUnassigned);
    absl::erase_if(signed_ids_, [&](const auto& entry) {
      if (static_cast<uint64_t>(entry.first) >= small_ids_.size()) return false;
      small_ids_[entry.first] = entry.second;
      return true;
    });
  }
  const size_t first = ids.size();
  ids.resize(first + numbers.size());
  constexpr size_t kLookahead = 16;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const auto ahead = static_cast<uint64_t>(numbers[std::min(i + kLookahead, numbers.size() - 1)]);
    if (ahead < small_ids_.size()) {
      __builtin_prefetch(&small_ids_[ahead]);
    } else {
      signed_ids_.prefetch(static_cast<int64_t>(ahead));
    }
    const auto number = static_cast<uint64_t>(numbers[i]);
    const bool is_known = number < small_ids_.size() && small_ids_[number] != kUnassigned;
    ids[first + i] = is_known ? small_ids_[number] : InternSigned(numbers[i]);
  }
}

// The pieces overlap where the text is shorter than they are. Its size takes the last byte.
inline ValueTable::ShortSymbol::ShortSymbol(std::string_view text) {
  const size_t size = text.size();
  if (size >= 4) {
    std::memcpy(&first, text.data(), 4);
    std::memcpy(&middle, text.data() + std::min<size_t>(size - 4, 4), 4);
  }
  for (size_t i = size - std::min<size_t>(size, 3); i < size; ++i) {
    last = last << 8 | static_cast<uint8_t>(text[i]);
  }
  last = last << 8 | size;
}

inline ValueId ValueTable::InternSymbol(std::string_view symbol) {
  const auto append = [&] {
    symbol_bytes_ += symbols_.emplace_back(symbol).size();
    return Append(Kind::kSymbol, symbols_.size() - 1);
  };
  if (symbol.size() <= ShortSymbol::kMaxSize) {
    const auto [entry, added] = short_symbol_ids_.try_emplace(ShortSymbol(symbol));
    if (added) entry->second = append();
    return entry->second;
  }
  if (auto known = symbol_ids_.find(symbol); known != symbol_ids_.end()) return known->second;
  const ValueId id = append();
  symbol_ids_.emplace(symbols_.back(), id);
  return id;
}

inline ValueId ValueTable::InternSigned(int64_t number) {
  ValueId& id = static_cast<uint64_t>(number) < small_ids_.size()
                    ? small_ids_[number]
                    : signed_ids_.try_emplace(number, kUnassigned).first->second;
  if (id == kUnassigned) id = Append(Kind::kSigned, static_cast<uint64_t>(number));
  return id;
}

ValueId ValueTable::Append(Kind kind, uint64_t payload) {
  kinds_.push_back(kind);
  payloads_.push_back(payload);
  return static_cast<ValueId>(kinds_.size() - 1);
}

ValueView ValueTable::operator[](ValueId id) const {
  if (kinds_[id] == Kind::kSymbol) return std::string_view(symbols_[payloads_[id]]);
  if (kinds_[id] == Kind::kUnsigned) return payloads_[id];
  return static_cast<int64_t>(payloads_[id]);
}

size_t ValueTable::bytes() const {
  constexpr size_t kNumberSlot = sizeof(std::pair<int64_t, ValueId>) + 1;
  constexpr size_t kSymbolSlot = sizeof(std::pair<std::string_view, ValueId>) + 1;
  return kinds_.capacity() + payloads_.capacity() * sizeof(uint64_t) +
         symbols_.size() * sizeof(std::string) + symbol_bytes_ +
         (signed_ids_.capacity() + unsigned_ids_.capacity() + short_symbol_ids_.capacity()) *
             kNumberSlot +
         symbol_ids_.capacity() * kSymbolSlot + small_ids_.capacity() * sizeof(ValueId);
}

}  // namespace rulecov
