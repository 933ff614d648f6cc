#include "client/cpp/batch_slicer.h"
#include "proto/wire/arrays.h"
#include "proto/wire/batch.h"
#include "proto/wire/protocol.h"
#include "proto/wire/values.h"
#include "tests/service/fixture.h"
#include "tests/service/raw_call.h"

namespace rulecov {
namespace {

class RefusalTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(server_.levers.started, 0) << "a refused batch reached the back end";
    EXPECT_TRUE(Eventually([&] { return server_.IsIdle(); }));
    EXPECT_EQ(client_.ScoreAll(dataset_, SmallBatch(3)).value().counts, SmallAnswers(3));
  }

  v1::ScoreRequest RequestFor(const FlatBatch& batch) const {
    v1::ScoreRequest request;
    request.set_dataset_id(dataset_.id);
    EncodeBatch(batch, *request.mutable_batch());
    return request;
  }

  absl::Status Send(const v1::ScoreRequest& request) const {
    return SendRaw(server_.address(), method::kScore, {request.SerializeAsString()});
  }

  TestServer server_;
  Client client_ = server_.Connect();
  DatasetHandle dataset_ = client_.Upload(SmallData()).value();
};

TEST_F(RefusalTest, MalformedFlatBatchesNameTheirPlace) {
  const struct {
    const char* reason;
    const char* place;
    void (*damage)(FlatBatch&);
  } cases[] = {
      {"EMPTY_BATCH", "", [](FlatBatch& b) { b = {}; }},
      {"LENGTH_MISMATCH", "", [](FlatBatch& b) { b.join_counts.pop_back(); }},
      {"LENGTH_MISMATCH", "", [](FlatBatch& b) { b.atom_arities.pop_back(); }},
      {"EMPTY_BODY", "pattern 1: ", [](FlatBatch& b) { b.body_lengths[1] = 0; }},
      {"TOO_MANY_ATOMS", "pattern 1: ", [](FlatBatch& b) { b.body_lengths[1] = 33; }},
      {"TOO_MANY_JOIN_VARIABLES", "pattern 1: ", [](FlatBatch& b) { b.join_counts[1] = 33; }},
      {"HEAD_ARITY_TOO_LARGE", "pattern 1: ", [](FlatBatch& b) { b.head_arities[1] = 17; }},
      {"ATOM_ARITY_TOO_LARGE", "pattern 2, atom 1", [](FlatBatch& b) { b.atom_arities[3] = 17; }},
      {"RESERVED_BITS", "pattern 2, atom 1", [](FlatBatch& b) { b.binding_codes[3] |= 1 << 8; }},
      {"HEAD_INDEX_OUT_OF_RANGE", "pattern 2, atom 1",
       [](FlatBatch& b) { b.binding_codes[3] = 1; }},
      {"JOIN_INDEX_OUT_OF_RANGE", "pattern 2, atom 1", [](FlatBatch& b) { ++b.binding_codes[3]; }},
      {"UNKNOWN_SLOT", "pattern 2, atom 1", [](FlatBatch& b) { b.atom_slots[3] = 2; }},
      {"UNKNOWN_SLOT", "pattern 2: ", [](FlatBatch& b) { b.head_slots[2] = 1; }},
      {"ARITY_MISMATCH", "pattern 0, atom 0", [](FlatBatch& b) { b.atom_arities[0] = 2; }},
      {"OFFSET_OUT_OF_RANGE", "pattern 2: ", [](FlatBatch& b) { b.body_offsets[2] = UINT32_MAX; }},
      {"OFFSET_OUT_OF_RANGE", "pattern 2, atom 1", [](FlatBatch& b) { b.binding_offsets[3] = 4; }},
      {"OFFSET_OUT_OF_RANGE", "", [](FlatBatch& b) { b.negated_atoms = {4}; }},
      {"OFFSET_OUT_OF_RANGE", "",
       [](FlatBatch& b) {
         b.constants = {int64_t{1}};
         b.constant_positions = {4};
         b.constant_slots = {0};
       }},
      {"INVALID_COMPARISON", "pattern 0: ",
       [](FlatBatch& b) {
         b.comparison_patterns = b.comparison_offsets = {0};
         b.comparison_kinds = {2};
       }},
      {"TOO_MANY_COMPARISONS", "pattern 0: ",
       [](FlatBatch& b) {
         b.comparison_patterns = b.comparison_offsets = b.comparison_kinds = std::vector(129, 0U);
       }},
      {"UNKNOWN_RELATION", "pattern 1, atom 0: unknown relation qq/1",
       [](FlatBatch& b) { b.relations[1].name = "qq"; }},
      {"UNKNOWN_EXAMPLE_SET", "pattern 0: ", [](FlatBatch& b) { b.head_names[0] = "g"; }},
  };
  for (const auto& test : cases) {
    FlatBatch batch = SmallBatch(3);
    test.damage(batch);
    // The slicer may give up or leave the fault to the server, but may not hide it.
    const FlatBatch sliced = BatchSlicer(batch).Slice(std::vector{0U, 1U, 2U}).value_or(batch);
    for (const absl::Status& status : {Send(RequestFor(batch)), Send(RequestFor(sliced)),
                                       client_.ScoreAll(dataset_, batch).status()}) {
      EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
      EXPECT_EQ(ReasonOf(status), test.reason);
      EXPECT_THAT(std::string(status.message()), testing::StartsWith(test.place));
    }
  }
}

TEST_F(RefusalTest, MalformedEncodingsOfABatch) {
  using Damage = void (*)(v1::FlatBatch&);
  for (const Damage damage : std::initializer_list<Damage>{
           [](v1::FlatBatch& b) { b.mutable_binding_codes()->pop_back(); },
           [](v1::FlatBatch& b) { b.clear_relation_arities(); },
           [](v1::FlatBatch& b) { b.mutable_head_names()->clear_text(); },
           [](v1::FlatBatch& b) { b.mutable_head_names()->set_text("ff"); },
           [](v1::FlatBatch& b) { b.mutable_head_names()->set_kinds("\x03"); },
           [](v1::FlatBatch& b) { b.mutable_head_names()->set_kinds("\x02\x02"); },
           [](v1::FlatBatch& b) { AppendValue(int64_t{1}, *b.mutable_head_names()); },
           [](v1::FlatBatch& b) { b.mutable_constants()->set_numbers("short"); }}) {
    v1::ScoreRequest request = RequestFor(SmallBatch(3));
    damage(*request.mutable_batch());
    EXPECT_EQ(ReasonOf(Send(request)), "MALFORMED_MESSAGE");
  }
}

TEST_F(RefusalTest, RuleText) {
  const absl::Status syntax = client_.ScoreAll(dataset_, Rules{"f(X):-p(X)", "f(X):-p("}).status();
  EXPECT_EQ(ReasonOf(syntax), "SYNTAX_ERROR");
  EXPECT_EQ(RefusalOf(syntax)->place.pattern, 1);

  v1::ScoreRequest request = RequestFor(SmallBatch(1));
  request.add_rules("f(X):-p(X)");
  EXPECT_EQ(ReasonOf(Send(request)), "MALFORMED_MESSAGE");
  request.clear_batch();
  for (uint32_t i = 0; i < kMaxTextRules; ++i) request.add_rules("p");
  EXPECT_EQ(ReasonOf(Send(request)), "TOO_MANY_RULES");
}

TEST_F(RefusalTest, AnErrorThatQuotesAnyNameStillArrives) {
  FlatBatch batch = SmallBatch(1);
  batch.relations[0].name = "\xff\n" + std::string(100'000, '\xe2');
  EXPECT_EQ(ReasonOf(client_.ScoreAll(dataset_, batch).status()), "UNKNOWN_RELATION");
}

TEST_F(RefusalTest, BrokenUploadsLeaveNothingBehind) {
  v1::UploadPart part;
  AppendValue("a", *part.mutable_values());
  const std::string values = part.SerializeAsString();
  part.mutable_end();
  const std::string end = part.SerializeAsString();
  const auto rows = [&](v1::Rows::Role role, uint32_t arity, uint32_t count,
                        const std::vector<uint32_t>& cells) {
    part.Clear();
    part.mutable_rows()->set_role(role);
    part.mutable_rows()->set_arity(arity);
    part.mutable_rows()->set_row_count(count);
    AppendArray(cells, *part.mutable_rows()->mutable_cells());
    return part.SerializeAsString();
  };
  constexpr auto kFacts = v1::Rows::ROLE_FACTS;
  const std::pair<const char*, std::vector<std::string>> cases[] = {
      {"TRUNCATED_STREAM", {}},
      {"TRUNCATED_STREAM", {values, rows(kFacts, 1, 1, {0})}},
      // gRPC's own parser would report this as a clean end of the stream.
      {"MALFORMED_MESSAGE", {values, values.substr(0, values.size() - 1), end}},
      {"MALFORMED_MESSAGE", {"", end}},
      {"MALFORMED_TABLE", {values, rows(kFacts, 1, 1, {1}), end}},
      {"MALFORMED_TABLE", {values, rows(kFacts, 2, UINT32_MAX, {0, 0}), end}},
      {"MALFORMED_TABLE", {values, rows(v1::Rows::ROLE_UNSPECIFIED, 1, 1, {0}), end}},
      {"MALFORMED_TABLE", {rows(v1::Rows::ROLE_POSITIVES, 0, 1, {}), end}},
      {"TABLE_TOO_LARGE", {rows(kFacts, UINT32_MAX, 0, {}), end}},
      {"TABLE_TOO_LARGE", {rows(kFacts, 0, UINT32_MAX, {}), end}},
  };
  for (const auto& [reason, messages] : cases) {
    EXPECT_EQ(ReasonOf(SendRaw(server_.address(), method::kUploadDataset, messages)), reason);
  }
  {
    RawCall abandoned(RawChannel(server_.address()), method::kUploadDataset);
    abandoned.Write(values);
    ASSERT_TRUE(
        Eventually([&] { return server_.service().memory().reserved(MemoryUse::kUploads) > 0; }));
  }
  EXPECT_EQ(client_.ListDatasets().value().size(), 1);
}

TEST_F(RefusalTest, AnUploadWithinScoreMustBeTheNamedDataset) {
  EXPECT_EQ(ReasonOf(client_.ScoreAll({"other", SmallData()}, SmallBatch(1)).status()),
            "DATASET_MISMATCH");
}

TEST_F(RefusalTest, ARaggedTableNeverLeavesTheClient) {
  const auto data = NumberData(0, 3);
  ++data->relations.begin()->second.count;
  EXPECT_TRUE(absl::IsInvalidArgument(client_.Upload(data).status()));
}

}  // namespace
}  // namespace rulecov
