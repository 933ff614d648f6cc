#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/bounds.h"

namespace rulecov {

// An integer or a symbol. The unsigned form holds only numbers above INT64_MAX, so that equal
// numbers compare equal: make it with UnsignedValue.
using Value = std::variant<int64_t, uint64_t, std::string>;
using ValueView = std::variant<int64_t, uint64_t, std::string_view>;

ValueView UnsignedValue(uint64_t number);
ValueView ViewOf(const Value& value);
Value CopyOf(ValueView value);

// Numbers distinct values in order of first appearance. Not thread-safe.
class ValueTable {
 public:
  ValueTable() = default;
  ValueTable(ValueTable&&) noexcept = default;
  ValueTable& operator=(ValueTable&&) noexcept = default;

  ValueId Intern(ValueView value);
  // Appends the id of each number to `ids`; much faster than one Intern call each.
  void InternAll(std::span<const int64_t> numbers, std::vector<ValueId>& ids);

  // A symbol's text lives as long as the table.
  ValueView operator[](ValueId id) const;
  size_t size() const { return kinds_.size(); }
  size_t bytes() const;

 private:
  enum class Kind : uint8_t { kSigned, kUnsigned, kSymbol };

  // A short symbol, whole, so that looking it up follows no pointer.
  struct ShortSymbol {
    static constexpr size_t kMaxSize = 11;

    explicit ShortSymbol(std::string_view text);
    bool operator==(const ShortSymbol&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const ShortSymbol& symbol) {
      return H::combine(std::move(state), uint64_t{symbol.first} << 32 | symbol.middle,
                        symbol.last);
    }

    uint32_t first = 0;
    uint32_t middle = 0;
    uint32_t last = 0;
  };

  ValueId InternSymbol(std::string_view symbol);
  ValueId InternSigned(int64_t number);
  ValueId Append(Kind kind, uint64_t payload);

  std::vector<Kind> kinds_;
  std::vector<uint64_t> payloads_;  // The number itself, or an index into `symbols_`.
  std::deque<std::string> symbols_;
  size_t symbol_bytes_ = 0;
  absl::flat_hash_map<int64_t, ValueId> signed_ids_;
  absl::flat_hash_map<uint64_t, ValueId> unsigned_ids_;
  absl::flat_hash_map<ShortSymbol, ValueId> short_symbol_ids_;
  absl::flat_hash_map<std::string_view, ValueId> symbol_ids_;
  // Ids of the numbers from 0 up, in place of `signed_ids_`. It grows only with the input.
  std::vector<ValueId> small_ids_;
  size_t numbers_seen_ = 0;
};

}  // namespace rulecov
