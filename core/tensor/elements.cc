#include "core/tensor/elements.h"

#include "core/tensor/reasons.h"

namespace rulecov {

void Elements::Read(int64_t first, int64_t stride, std::span<int64_t> out) const {
  const auto count = std::ssize(out);
  if (type == ScalarType::kBool) {
    const Elements bits{ScalarType::kBool, origin};
    for (int64_t i = 0; i < count; ++i) out[i] = bits[first + i * stride];
    return;
  }
  VisitInteger(type, [&, from = origin]<typename T>(T /*zero*/) {
    for (int64_t i = 0; i < count; ++i) {
      const T element = LoadUnaligned<T>(from + (first + i * stride) * int64_t{sizeof(T)});
      out[i] = element;  // NOLINT(bugprone-signed-char-misuse): an i8 is a number.
    }
  });
}

absl::Status CheckPointers(const Indices& pointers, uint64_t slices, uint64_t end) {
  bool rises = slices < pointers.size() && pointers[0] == 0 && pointers[slices] == end;
  for (uint64_t i = 0; rises && i < slices; ++i) rises = pointers[i] <= pointers[i + 1];
  if (rises) return absl::OkStatus();
  return Refuse(reason::kInvalidTensorData, absl::StrCat("a pointer array needs ", slices + 1,
                                                         " entries that rise from 0 to ", end));
}

absl::Status AddElement(ScalarType type, int64_t term, int64_t& sum) {
  const auto add = [&]<typename T>(T total) {
    const bool overflows =
        __builtin_add_overflow(static_cast<T>(sum), static_cast<T>(term), &total);
    sum = static_cast<int64_t>(total);  // NOLINT(bugprone-signed-char-misuse): an i8 is a number.
    return overflows;
  };
  const bool overflows = type == ScalarType::kBool ? (sum += term) > 1 : VisitInteger(type, add);
  if (!overflows) return absl::OkStatus();
  return Refuse(reason::kInvalidTensorData,
                absl::StrCat("a sum in an overlay overflows ", NameOf(type)));
}

}  // namespace rulecov
