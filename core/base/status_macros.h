#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RULECOV_RETURN_IF_ERROR(expression)                             \
  do {                                                                  \
    if (absl::Status macro_status = (expression); !macro_status.ok()) { \
      return macro_status;                                              \
    }                                                                   \
  } while (false)

#define RULECOV_PASTE_TOKENS(a, b) a##b
#define RULECOV_PASTE(a, b) RULECOV_PASTE_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define RULECOV_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                    \
  if (!result.ok()) return result.status();                      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define RULECOV_ASSIGN_OR_RETURN(target, expression) \
  RULECOV_ASSIGN_OR_RETURN_VIA(RULECOV_PASTE(macro_result_, __LINE__), target, expression)
