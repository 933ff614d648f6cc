#include "client/readers/task.h"

#include "client/readers/graph_files.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

std::string InFolder(const TaskFiles& files, const char* name) {
  return std::filesystem::path(files.folder) / name;
}

std::vector<std::string> NamedOr(const std::vector<std::string>& named, const TaskFiles& files,
                                 const char* name) {
  if (!named.empty() || files.folder.empty()) return named;
  return {InFolder(files, name)};
}

}  // namespace

absl::StatusOr<std::shared_ptr<DataSource>> ReadTaskData(const TaskFiles& files) {
  auto data = std::make_shared<DataSource>();
  for (const std::string& path : NamedOr(files.facts, files, "bk.pl")) {
    RULECOV_RETURN_IF_ERROR(ReadFacts(path, files.table, *data));
  }
  for (const std::string& path : NamedOr(files.examples, files, "exs.pl")) {
    RULECOV_RETURN_IF_ERROR(ReadExamples(path, files.table, *data));
  }
  for (const std::string& path : files.triples) RULECOV_RETURN_IF_ERROR(ReadTriples(path, *data));
  return data;
}

absl::StatusOr<RuleFile> ReadTaskRules(const TaskFiles& files) {
  if (files.graph_rules.empty()) {
    const std::string path = files.rules.empty() ? InFolder(files, "rules.pl") : files.rules;
    RULECOV_ASSIGN_OR_RETURN(FlatRules rules, ReadRules(path));
    return RuleFile{
        .path = path, .origins = std::move(rules.origins), .batch = std::move(rules.batch)};
  }
  RULECOV_ASSIGN_OR_RETURN(GraphRules rules, ReadGraphRules(files.graph_rules));
  RuleFile file{files.graph_rules, std::move(rules.origins), std::move(rules.patterns),
                std::move(rules.self_sides)};
  absl::StatusOr<FlatBatch> batch = Flatten(file.graph_patterns);
  if (!batch.ok()) return file.Locate(batch.status());
  file.batch = *std::move(batch);
  return file;
}

absl::StatusOr<Bias> ReadTaskBias(const TaskFiles& files) {
  if (!files.bias.empty()) return ReadBias(files.bias);
  const std::string path = InFolder(files, "bias.pl");
  // A link that leads nowhere is an error, not a missing bias.
  std::error_code ignored;
  const bool exists = std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
  return files.no_bias || files.folder.empty() || !exists ? Bias() : ReadBias(path);
}

}  // namespace rulecov
