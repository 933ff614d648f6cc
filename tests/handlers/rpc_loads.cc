#include "tests/handlers/rpc_loads.h"

#include <array>
#include <random>

#include "client/cpp/upload_parts.h"
#include "core/store/dataset.h"
#include "proto/wire/protocol.h"
#include "rulecov/v1/service.pb.h"

namespace rulecov {
namespace {

DataSource RandomGraph(uint32_t nodes, uint32_t edges) {
  DataSource data;
  for (int64_t node = 0; node < nodes; ++node) data.values.Intern(node);
  std::mt19937 random(edges);
  const auto fill = [&](Rows& rows, uint32_t count) {
    std::uniform_int_distribution<ValueId> node(0, nodes - 1);
    while (rows.count < count) rows.Append(std::array{node(random), node(random)});
  };
  fill(data.relations[{"e", 2}], edges);
  fill(data.examples[{"f", 2}].positives, edges / 16);
  fill(data.examples[{"f", 2}].negatives, edges / 16);
  return data;
}

Messages UploadOf(const DataSource& data) {
  Messages messages;
  UploadParts parts = UploadParts::Of(data).value();
  for (v1::UploadPart part; !part.has_end(); messages.push_back(part.SerializeAsString())) {
    parts.Next(part);
  }
  return messages;
}

// Inequalities make the planner copy the graph, and index the copy.
template <typename Request>
Request WithPaths(const std::string& id, const std::string& head, int rules) {
  Request request;
  request.set_dataset_id(id);
  for (int rule = 0; rule < rules; ++rule) {
    request.add_rules(head + R"((X,Y) :- e(X,A), e(A,B), e(B,Y), X \= A, A \= B, B \= Y.)");
  }
  return request;
}

}  // namespace

RpcLoads::RpcLoads(uint32_t nodes, uint32_t edges, int rules) {
  DataSource data = RandomGraph(nodes, edges);
  graph = UploadOf(data);
  const std::string id = Dataset::Build(std::move(data)).value()->id();
  const auto add = [&](const char* method, const google::protobuf::Message& request) {
    by_method[method] = {request.SerializeAsString()};
  };

  DataSource other = RandomGraph(nodes / 4, edges / 4);
  by_method[method::kUploadDataset] = UploadOf(other);
  v1::DeleteDatasetRequest remove;
  remove.set_id(Dataset::Build(std::move(other)).value()->id());
  add(method::kDeleteDataset, remove);
  v1::GetDatasetRequest get;
  get.set_id(id);
  add(method::kGetDataset, get);
  add(method::kListDatasets, v1::ListDatasetsRequest());
  add(method::kGetServerInfo, v1::GetServerInfoRequest());
  v1::DescribeLayoutRequest describe;
  describe.mutable_layout()->mutable_row_major();
  add(method::kDescribeLayout, describe);

  auto score = WithPaths<v1::ScoreRequest>(id, "f", rules);
  score.set_want_bitsets(true);
  add(method::kScore, score);

  auto ask = WithPaths<v1::AskRequest>(id, "f", rules);
  ask.add_questions()->set_kind(v1::Question::KIND_BITSET);
  ask.mutable_questions(0)->set_pattern_count(rules);
  add(method::kAsk, ask);
  ask.clear_rules();
  ask.add_rules("f(X,Y) :- e(X,Y).");
  ask.mutable_questions(0)->set_pattern_count(1);
  hold_graph = ask.SerializeAsString();

  auto measure = WithPaths<v1::MeasureRequest>(id, "e", rules);
  measure.set_object_identity(true);
  add(method::kMeasure, measure);

  v1::SearchRequest search;
  search.set_dataset_id(id);
  search.mutable_space()->set_max_body(3);
  search.set_max_patterns(24);
  add(method::kSearch, search);
}

}  // namespace rulecov
