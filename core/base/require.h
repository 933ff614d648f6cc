#pragma once

// States what a function needs of its caller, where input can never be the cause. Only the
// sanitizers' builds check it, and stop with the condition and its place.
#if defined(RULECOV_CHECK_REQUIREMENTS) && !defined(__CUDACC__)

#include <cstdio>
#include <cstdlib>

#define RULECOV_REQUIRE(condition)                                                              \
  ((condition) ? void()                                                                         \
               : (std::fprintf(stderr, "%s:%d: requires %s\n", __FILE__, __LINE__, #condition), \
                  std::abort()))

#else

#define RULECOV_REQUIRE(condition) static_cast<void>(sizeof(condition))

#endif
