#include "client/cli/commands.h"
#include "client/cpp/upload_parts.h"
#include "core/base/status_macros.h"
#include "proto/wire/batch.h"
#include "proto/wire/search.h"
#include "proto/wire/text.h"

// The output is a series of messages, each after its size as a little-endian u64: the UploadParts
// of the facts and examples; or one ScoreRequest that holds the rules both flat and as text; or the
// SearchSpace of a bias file, then a ScoreRequest whose `rules` are the statements not applied.
namespace rulecov {
namespace {

absl::Status PrintMessage(const google::protobuf::Message& message) {
  const uint64_t size = message.ByteSizeLong();
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof(size));
  if (!message.AppendToString(&bytes)) return absl::OutOfRangeError("a message passes 2 GiB");
  return PrintText(bytes);
}

absl::Status PackRules(const TaskFiles& task) {
  RULECOV_ASSIGN_OR_RETURN(const RuleFile file, ReadTaskRules(task));
  v1::ScoreRequest request;
  EncodeBatch(file.batch, *request.mutable_batch());
  for (const RuleOrigin& origin : file.origins) request.add_rules(ValidUtf8(origin.text));
  return PrintMessage(request);
}

absl::Status PackBias(const TaskFiles& task) {
  RULECOV_ASSIGN_OR_RETURN(const Bias bias, ReadTaskBias(task));
  RULECOV_RETURN_IF_ERROR(PrintMessage(EncodeSpace(bias.space)));
  v1::ScoreRequest statements;
  for (const std::string& statement : bias.not_applied) statements.add_rules(ValidUtf8(statement));
  return PrintMessage(statements);
}

absl::Status PackData(const TaskFiles& task) {
  RULECOV_ASSIGN_OR_RETURN(const auto data, ReadTaskData(task));
  RULECOV_ASSIGN_OR_RETURN(UploadParts parts, UploadParts::Of(*data));
  for (v1::UploadPart part; !part.has_end();) {
    parts.Next(part);
    RULECOV_RETURN_IF_ERROR(PrintMessage(part));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ExitCode> RunPack(const TaskFiles& task) {
  const bool has_rules = !task.rules.empty() || !task.graph_rules.empty();
  RULECOV_RETURN_IF_ERROR(!task.bias.empty() ? PackBias(task)
                          : has_rules        ? PackRules(task)
                                             : PackData(task));
  return kExitSuccess;
}

}  // namespace rulecov
