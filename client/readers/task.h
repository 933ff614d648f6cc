#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/readers/bias.h"
#include "client/readers/graph_rules.h"
#include "client/readers/task_files.h"
#include "core/rule/flat_batch.h"

namespace rulecov {

// The files of a learning task. The folder supplies those that are not named.
struct TaskFiles {
  std::string folder;
  std::vector<std::string> facts;
  std::vector<std::string> examples;
  std::string rules;
  std::string bias;
  bool no_bias = false;
  TableOptions table;
  // A knowledge graph, and rules mined from one.
  std::vector<std::string> triples;
  std::string graph_rules;
};

// Rules that are ready to send, and where each came from.
struct RuleFile {
  std::string path;
  std::vector<RuleOrigin> origins;
  // These two are kept only for mined rules, to write them back.
  std::vector<Pattern> graph_patterns;
  std::vector<SelfSides> self_sides;
  FlatBatch batch;

  absl::Status Locate(const absl::Status& status) const {
    return LocateRefusal(status, path, origins);
  }
};

absl::StatusOr<std::shared_ptr<DataSource>> ReadTaskData(const TaskFiles& files);
absl::StatusOr<RuleFile> ReadTaskRules(const TaskFiles& files);
// Declares nothing if no file is named and the folder has none.
absl::StatusOr<Bias> ReadTaskBias(const TaskFiles& files);

}  // namespace rulecov
