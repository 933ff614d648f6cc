#include <nanobind/stl/filesystem.h>

#include <thread>

#include "client/python/binding/bindings.h"
#include "client/readers/task.h"
#include "proto/wire/batch.h"
#include "proto/wire/search.h"
#include "proto/wire/text.h"

namespace rulecov::python {
namespace {

using Path = std::filesystem::path;

// A reader cannot be stopped, and may be waiting on a pipe, so an interrupt leaves it behind.
template <typename Read, typename Input>
auto ReadInterruptibly(Read read, Input input) {
  std::packaged_task task(read);
  auto future = task.get_future();
  std::thread(std::move(task), std::move(input)).detach();
  Await(future, [] {});
  auto result = future.get();
  if (!result.ok())
    throw StatusError(Refuse(reason::kUnreadableFile, std::string(result.status().message())));
  return *std::move(result);
}

Source ReadData(const std::vector<Path>& facts, const std::vector<Path>& examples,
                const std::vector<Path>& triples, std::optional<bool> header,
                std::optional<char> separator) {
  const TaskFiles files{.facts = {facts.begin(), facts.end()},
                        .examples = {examples.begin(), examples.end()},
                        .table = {header, separator},
                        .triples = {triples.begin(), triples.end()}};
  return {ReadInterruptibly(ReadTaskData, files)};
}

nb::tuple ReadBatch(const Path& path, bool of_graph) {
  TaskFiles files;
  (of_graph ? files.graph_rules : files.rules) = path;
  const RuleFile file = ReadInterruptibly(ReadTaskRules, files);
  v1::FlatBatch batch;
  EncodeBatch(file.batch, batch);
  nb::list texts;
  for (const RuleOrigin& origin : file.origins) texts.append(ValidUtf8(origin.text));
  return nb::make_tuple(Encoded(batch), texts);
}

nb::tuple ReadSpace(const Path& path) {
  Bias bias = ReadInterruptibly(ReadBias, path);
  for (std::string& statement : bias.not_applied) statement = ValidUtf8(statement);
  return nb::make_tuple(Encoded(EncodeSpace(bias.space)), bias.not_applied);
}

}  // namespace

void BindFiles(nb::module_& module) {
  module.def("read_data", ReadData).def("read_rules", ReadBatch).def("read_bias", ReadSpace);
  module.def("read_token", [](const Path& path) { return ValueOrThrow(ReadTokens(path)).front(); });
}

}  // namespace rulecov::python
