#include "client/cli/task.h"

#include "client/readers/graph_files.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

std::string InFolder(const TaskFlags& flags, const char* name) {
  return std::filesystem::path(flags.folder) / name;
}

std::vector<std::string> NamedOr(const std::vector<std::string>& named, const TaskFlags& flags,
                                 const char* name) {
  if (!named.empty() || flags.folder.empty()) return named;
  return {InFolder(flags, name)};
}

}  // namespace

absl::StatusOr<std::shared_ptr<DataSource>> ReadTaskData(const TaskFlags& flags) {
  auto data = std::make_shared<DataSource>();
  for (const std::string& path : NamedOr(flags.facts, flags, "bk.pl")) {
    RULECOV_RETURN_IF_ERROR(ReadFacts(path, flags.table, *data));
  }
  for (const std::string& path : NamedOr(flags.examples, flags, "exs.pl")) {
    RULECOV_RETURN_IF_ERROR(ReadExamples(path, flags.table, *data));
  }
  for (const std::string& path : flags.triples) RULECOV_RETURN_IF_ERROR(ReadTriples(path, *data));
  return data;
}

absl::StatusOr<RuleFile> ReadTaskRules(const TaskFlags& flags) {
  if (flags.graph_rules.empty()) {
    const std::string path = flags.rules.empty() ? InFolder(flags, "rules.pl") : flags.rules;
    RULECOV_ASSIGN_OR_RETURN(FlatRules rules, ReadRules(path));
    return RuleFile{
        .path = path, .origins = std::move(rules.origins), .batch = std::move(rules.batch)};
  }
  RULECOV_ASSIGN_OR_RETURN(GraphRules rules, ReadGraphRules(flags.graph_rules));
  RuleFile file{flags.graph_rules, std::move(rules.origins), std::move(rules.patterns),
                std::move(rules.self_sides)};
  absl::StatusOr<FlatBatch> batch = Flatten(file.graph_patterns);
  if (!batch.ok()) return file.Locate(batch.status());
  file.batch = *std::move(batch);
  return file;
}

absl::StatusOr<Bias> ReadTaskBias(const TaskFlags& flags) {
  if (!flags.bias.empty()) return ReadBias(flags.bias);
  const std::string path = InFolder(flags, "bias.pl");
  // A link that leads nowhere is an error, not a missing bias.
  std::error_code ignored;
  const bool exists = std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
  return flags.no_bias || flags.folder.empty() || !exists ? Bias() : ReadBias(path);
}

}  // namespace rulecov
