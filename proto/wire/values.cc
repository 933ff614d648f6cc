#include "proto/wire/values.h"

#include <array>
#include <cstring>

#include "proto/wire/arrays.h"

namespace rulecov {
namespace {

enum ValueKind : char { kSignedKind, kUnsignedKind, kSymbolKind };

}  // namespace

void AppendValue(ValueView value, v1::Values& values) {
  const auto append = [&](ValueKind kind, uint64_t number) {
    values.mutable_kinds()->push_back(kind);
    AppendArray(std::array{number}, *values.mutable_numbers());
  };
  if (const auto* symbol = std::get_if<std::string_view>(&value)) {
    append(kSymbolKind, symbol->size());
    values.mutable_text()->append(*symbol);
  } else if (const auto* number = std::get_if<int64_t>(&value)) {
    append(kSignedKind, *number);
  } else {
    append(kUnsignedKind, std::get<uint64_t>(value));
  }
}

absl::Status VisitValues(const v1::Values& values, absl::FunctionRef<void(ValueView)> visit) {
  const size_t count = ValueCount(values);
  const std::string_view kinds = values.kinds();
  if (values.numbers().size() % sizeof(uint64_t) != 0 ||
      (!kinds.empty() && kinds.size() != count)) {
    return Refuse(reason::kMalformedMessage, "values need one kind and one 64-bit number each");
  }
  std::string_view text = values.text();
  for (size_t i = 0; i < count; ++i) {
    uint64_t number = 0;
    std::memcpy(&number, values.numbers().data() + i * sizeof(number), sizeof(number));
    if (kinds.empty() || kinds[i] == kSignedKind) {
      visit(static_cast<int64_t>(number));
    } else if (kinds[i] == kUnsignedKind) {
      visit(UnsignedValue(number));
    } else if (kinds[i] != kSymbolKind) {
      return Refuse(reason::kMalformedMessage, "a value has an unknown kind");
    } else if (number > text.size()) {
      return Refuse(reason::kMalformedMessage, "a symbol runs past the end of the text");
    } else {
      visit(text.substr(0, number));
      text.remove_prefix(number);
    }
  }
  if (!text.empty()) return Refuse(reason::kMalformedMessage, "text follows the last symbol");
  return absl::OkStatus();
}

}  // namespace rulecov
