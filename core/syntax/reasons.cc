#include "core/syntax/reasons.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace rulecov {

absl::Status RefuseAt(const Reason& reason, std::string_view file, uint64_t line,
                      std::string_view cause) {
  if (file.empty()) return Refuse(reason, cause);
  return Refuse(reason, absl::StrCat(std::string(file), ":", line, ": ", std::string(cause)));
}

}  // namespace rulecov
