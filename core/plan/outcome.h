#pragma once

#include <cstdint>

namespace rulecov {

// What a stage of planning came to. After any but kDone, no later stage needs to run.
enum class [[nodiscard]] Outcome : uint8_t {
  kDone,        // It did its part.
  kNoSolution,  // The body holds for nothing, which is a whole answer.
  kGaveUp,      // It passed the work that it was given, or was interrupted.
};

}  // namespace rulecov

// Leaves the calling stage with the outcome of `stage`, unless that is kDone.
#define RULECOV_RETURN_UNLESS_DONE(stage)                                         \
  do {                                                                            \
    if (const Outcome macro_outcome = (stage); macro_outcome != Outcome::kDone) { \
      return macro_outcome;                                                       \
    }                                                                             \
  } while (false)
