#pragma once

#include <cstdio>
#include <print>
#include <system_error>
#include <utility>

namespace rulecov {

// Returns whether the text was written. A message that is lost must not end the command or change
// its exit code, as the exception of a bare std::print would.
template <typename... Args>
bool PrintToStderr(std::format_string<Args...> format, Args&&... args) {
  try {
    std::print(stderr, format, std::forward<Args>(args)...);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace rulecov
