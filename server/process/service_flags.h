#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "server/service/options.h"

// Flags that the server shares with the command-line client, which can run the service itself.
namespace rulecov {

inline CLI::Option* AddFile(CLI::App& app, const char* name, std::string& path, const char* help) {
  return app.add_option(name, path, help)->type_name("FILE");
}

inline CLI::Option* AddSeconds(CLI::App& app, const char* name, absl::Duration& duration,
                               const char* help, double least = 0) {
  const auto store = [&duration](double seconds) { duration = absl::Seconds(seconds); };
  CLI::Option* option = app.add_option_function<double>(name, store, help)
                            ->type_name("SECONDS")
                            ->check(CLI::Range(least, 1e9).description(""));
  if (duration == absl::InfiniteDuration()) return option;
  return option->default_str(absl::StrCat(absl::ToDoubleSeconds(duration)));
}

inline CLI::Option* AddSize(CLI::App& app, const char* name, std::optional<size_t>& bytes,
                            const char* help) {
  return app.add_option_function<uint64_t>(
                name, [&bytes](uint64_t given) { bytes = given; }, help)
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""));
}

template <typename Enum>
CLI::Option* AddChoice(CLI::App& app, const char* name, Enum& choice,
                       const std::map<std::string, Enum>& names, const char* help) {
  const auto store = [&choice, names](const std::string& given) { choice = names.at(given); };
  return app.add_option_function<std::string>(name, store, help)->check(CLI::IsMember(names));
}

inline void AddServiceFlags(CLI::App& app, ServiceOptions& options) {
  app.add_option_function<int>(
         "--threads", [&options](int threads) { options.threads = threads; },
         "Threads that score [the cores of the machine or its cgroup]")
      ->check(CLI::Range(1, 1024));
  AddChoice(app, "--backend", options.backend,
            {{"auto", BackendChoice::kAuto},
             {"cpu", BackendChoice::kCpu},
             {"cuda", BackendChoice::kCuda}},
            "Where to score [auto]");
  AddSize(app, "--memory", options.memory_bytes,
          "The memory budget, such as 4GiB [80% of the machine or its cgroup]");
  AddSize(app, "--cache", options.cache_bytes, "The part of it for sub-results [a quarter]");
  AddSize(app, "--gpu-memory", options.gpu_memory_bytes,
          "The budget of each GPU [80% of what is free]");
}

}  // namespace rulecov
