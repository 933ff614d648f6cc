#include "server/upload/datasets.h"

#include "absl/cleanup/cleanup.h"
#include "server/control/host.h"
#include "server/service/log.h"
#include "server/upload/assembler.h"

namespace rulecov {

absl::StatusOr<Catalog::Lease> ReceiveDataset(
    Call& call, absl::FunctionRef<absl::StatusOr<const v1::UploadPart*>()> read_part) {
  // An upload, refused or not, frees more than any other call, and so do its evictions.
  const absl::Cleanup trim = [&] { TrimHeapPast(call.service().limits().memory_bytes / 4 * 3); };
  Reservation memory(call.memory(), MemoryUse::kUploads);
  Assembler assembler(memory);
  while (true) {
    RULECOV_ASSIGN_OR_RETURN(const v1::UploadPart* part, read_part());
    if (part->has_end()) break;
    RULECOV_RETURN_IF_ERROR(call.Compute([&] { return assembler.Add(*part); }));
  }
  RULECOV_ASSIGN_OR_RETURN(DataSource source, std::move(assembler).Finish());
  std::shared_ptr<const Dataset> dataset;
  RULECOV_RETURN_IF_ERROR(call.Compute([&] {
    RULECOV_ASSIGN_OR_RETURN(dataset, Dataset::Build(std::move(source)));
    return absl::OkStatus();
  }));
  // Even an empty dataset takes an entry in the catalog and in the back end.
  constexpr size_t kBytesPerDataset = 4096;
  RULECOV_RETURN_IF_ERROR(memory.Resize(dataset->bytes() + kBytesPerDataset));
  Log(LogLevel::kInfo, "dataset stored",
      {{"id", dataset->id()},
       {"facts", static_cast<int64_t>(dataset->fact_count())},
       {"bytes", static_cast<int64_t>(dataset->bytes())}});
  return call.service().catalog().Insert(std::move(dataset), std::move(memory));
}

absl::Status RefuseUnknownDataset() {
  return Refuse(reason::kUnknownDataset,
                "the server holds no dataset with that id; it may have been evicted");
}

v1::Dataset Summarize(const Dataset& dataset) {
  v1::Dataset summary;
  summary.set_id(dataset.id());
  summary.set_fact_count(dataset.fact_count());
  summary.set_relation_count(dataset.relations().size());
  summary.set_memory_bytes(dataset.bytes());
  return summary;
}

absl::Status WriteDescription(Call& call, const Dataset& dataset) {
  constexpr size_t kBytesPerTable = 192;
  Reservation memory(call.memory(), MemoryUse::kReplies);
  v1::Dataset description = Summarize(dataset);
  const auto name = [&](const Signature& signature, auto& table) {
    RULECOV_RETURN_IF_ERROR(memory.Grow(kBytesPerTable + 2 * signature.name.size()));
    table.set_name(signature.name);
    table.set_arity(signature.arity);
    return absl::OkStatus();
  };
  for (const auto& [signature, relation] : dataset.relations()) {
    v1::Dataset::Relation& table = *description.add_relations();
    RULECOV_RETURN_IF_ERROR(name(signature, table));
    table.set_fact_count(relation.rows());
  }
  for (const auto& [signature, examples] : dataset.examples()) {
    v1::Dataset::ExampleSet& table = *description.add_example_sets();
    RULECOV_RETURN_IF_ERROR(name(signature, table));
    table.set_positive_count(examples.positives());
    table.set_negative_count(examples.negatives());
  }
  return call.WriteLast(description);
}

}  // namespace rulecov
