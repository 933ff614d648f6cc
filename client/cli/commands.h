#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/connection.h"
#include "client/cli/output.h"
#include "client/readers/task.h"

// One function per command; main.cc has the flags. Each returns its exit code, or an error.
namespace rulecov {

enum ExitCode : uint8_t { kExitSuccess, kExitError, kExitUsage, kExitUnfinished };

struct CommonFlags {
  ConnectionFlags connection;
  TaskFiles task;
  Format format = Format::kTable;
};

struct ScoreFlags {
  std::string dataset;
  ScoreSettings settings;
  Ranking ranking;  // It applies if the settings want lengths.
  bool stats = false;
};

struct SearchFlags {
  std::string dataset;
  // Unless set, the bias file's.
  std::optional<uint32_t> max_body;
  std::optional<uint32_t> max_variables;
  SearchSettings settings{.time_limit = absl::Seconds(60)};
  bool stats = false;
};

struct MeasureFlags {
  std::string dataset;
  MeasureSettings settings;
  std::optional<Format> format = Format::kTable;  // None is AnyBURL's own.
  bool stats = false;
};

struct ExplainFlags {
  std::vector<uint32_t> rules;  // From 1. If empty, the `slowest`.
  uint32_t slowest = 5;
  uint64_t work_budget = 0;
};

struct LoadFlags {
  int clients = 8;
  double rate = 0;  // Batches a second; 0 is a closed loop.
  absl::Duration duration = absl::Seconds(10);
  size_t batch_size = 0;  // 0 is every rule.
};

absl::StatusOr<ExitCode> RunScore(const CommonFlags& common, const ScoreFlags& flags);
absl::StatusOr<ExitCode> RunSearch(const CommonFlags& common, const SearchFlags& flags);
absl::StatusOr<ExitCode> RunExplain(const TaskFiles& task, const ExplainFlags& flags);
absl::StatusOr<ExitCode> RunMeasure(const CommonFlags& common, const MeasureFlags& flags);
absl::StatusOr<ExitCode> RunLoad(const CommonFlags& common, const LoadFlags& flags);
absl::StatusOr<ExitCode> RunUpload(const CommonFlags& common);
absl::StatusOr<ExitCode> RunPack(const TaskFiles& task);
// Lists all datasets, or the tables of one.
absl::StatusOr<ExitCode> RunDatasets(const CommonFlags& common, const std::string& id);
absl::StatusOr<ExitCode> RunDelete(const CommonFlags& common, const std::vector<std::string>& ids);
absl::StatusOr<ExitCode> RunInfo(const CommonFlags& common);

}  // namespace rulecov
