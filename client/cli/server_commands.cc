#include <google/protobuf/util/json_util.h>

#include "client/cli/commands.h"
#include "client/cli/progress.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

absl::StatusOr<ExitCode> PrintRows(const std::vector<const char*>& columns,
                                   const std::vector<std::vector<Cell>>& rows, Format format) {
  const auto cell = [&](size_t row, size_t column) { return rows[row][column]; };
  RULECOV_RETURN_IF_ERROR(Print({columns, rows.size(), cell}, format));
  return kExitSuccess;
}

absl::StatusOr<ExitCode> PrintTables(const v1::Dataset& dataset, Format format) {
  std::vector<std::vector<Cell>> rows;
  const auto add = [&](const char* role, const auto& table, uint64_t count) {
    rows.push_back({std::string(role), table.name(), uint64_t{table.arity()}, count});
  };
  for (const auto& relation : dataset.relations()) add("facts", relation, relation.fact_count());
  for (const auto& examples : dataset.example_sets()) {
    add("positives", examples, examples.positive_count());
    add("negatives", examples, examples.negative_count());
  }
  return PrintRows({"role", "name", "arity", "rows"}, rows, format);
}

absl::StatusOr<DatasetHandle> UploadTask(const Client& client, const TaskFiles& task) {
  const Progress progress("loading", 0);
  RULECOV_ASSIGN_OR_RETURN(auto data, ReadTaskData(task));
  return client.Upload(std::move(data));
}

}  // namespace

absl::StatusOr<ExitCode> RunUpload(const CommonFlags& common) {
  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  RULECOV_ASSIGN_OR_RETURN(const DatasetHandle dataset, UploadTask(client, common.task));
  RULECOV_RETURN_IF_ERROR(PrintText(Printable(dataset.id) + "\n"));
  return kExitSuccess;
}

absl::StatusOr<ExitCode> RunDatasets(const CommonFlags& common, const std::string& id) {
  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  if (!id.empty()) {
    RULECOV_ASSIGN_OR_RETURN(const v1::Dataset dataset, client.GetDataset(id));
    return PrintTables(dataset, common.format);
  }
  RULECOV_ASSIGN_OR_RETURN(const auto datasets, client.ListDatasets());
  std::vector<std::vector<Cell>> rows;
  rows.reserve(datasets.size());
  for (const v1::Dataset& dataset : datasets) {
    rows.push_back(
        {dataset.id(), dataset.relation_count(), dataset.fact_count(), dataset.memory_bytes()});
  }
  return PrintRows({"id", "relations", "facts", "bytes"}, rows, common.format);
}

absl::StatusOr<ExitCode> RunDelete(const CommonFlags& common, const std::vector<std::string>& ids) {
  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  for (const std::string& id : ids) {
    if (const absl::Status status = client.DeleteDataset(id); !status.ok()) {
      return absl::Status(status.code(), id + ": " + std::string(status.message()));
    }
  }
  return kExitSuccess;
}

absl::StatusOr<ExitCode> RunInfo(const CommonFlags& common) {
  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(client.server_info(), &json, options).ok()) {
    return absl::InternalError("the server's description has no JSON form");
  }
  RULECOV_RETURN_IF_ERROR(PrintText(json));
  return kExitSuccess;
}

}  // namespace rulecov
