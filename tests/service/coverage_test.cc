#include <random>

#include "absl/strings/str_format.h"
#include "client/cpp/batch_slicer.h"
#include "tests/service/fixture.h"

namespace rulecov {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Every edge between nodes whose numbers differ modulo `parts`.
std::string PartiteGraph(int nodes, int parts) {
  std::string facts;
  for (int from = 0; from < nodes; ++from) {
    for (int to = 0; to < nodes; ++to) {
      if (from % parts != to % parts) absl::StrAppendFormat(&facts, "link(%d,%d). ", from, to);
    }
  }
  return facts;
}

std::string Chain(int length) {
  std::string rule = "t(N0):-link(N0,N1)";
  for (int i = 1; i < length; ++i) absl::StrAppendFormat(&rule, ",link(N%d,N%d)", i, i + 1);
  return rule;
}

std::string Clique(int size) {
  std::string rule = "t(N0):-";
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) absl::StrAppendFormat(&rule, "link(N%d,N%d),", j, i);
  }
  rule.pop_back();
  return rule;
}

class CoverageTest : public testing::Test {
 protected:
  TestServer server_;
  Client client_ = server_.Connect();
};

TEST_F(CoverageTest, SmallCasesHoldAsTextAndAsFlatBatches) {
  const struct {
    std::string facts, examples, rule;
    Counts answer;
  } cases[] = {
      {"red(k).", "pos(t(k)).", "t(A):-red(A).", {1, 0}},
      {"red(k). red(k).", "pos(t(k)). pos(t(k)). neg(t(k)). neg(t(m)).", "t(A):-red(A).", {2, 1}},
      {"red(k).", "pos(t(k,u)). neg(t(m,u)).", "t(A,B):-red(A).", {1, 0}},
      {"on(k,k). on(m,n).", "pos(t(k)). neg(t(m)).", "t(A):-on(A,A).", {1, 0}},
      {"on(k,k). on(m,n).", "pos(t(k)). neg(t(m)).", "t(A):-on(A,_),on(_,n).", {1, 1}},
      {"red(k). red(m).", "pos(t(k,k)). neg(t(k,m)).", "t(A,A):-red(A).", {1, 0}},
      {"v(7). v('k'). v(h( 4 )). v(-5).",
       "pos(t(k)). pos(t(h(4))). pos(t(-5)). neg(t('7')). neg(t(7.0)). neg(t(5)).",
       "t(A):-v(A).",
       {3, 0}},
      {"v(18446744073709551615).",
       "pos(t(18446744073709551615)). neg(t(-1)).",
       "t(A):-v(A).",
       {1, 0}},
      {"v(k). v(m,n).", "pos(t(k)). neg(t(m)).", "t(A):-v(A,_).", {0, 1}},
      {"on(k,m). on(n,o). red(m).", "pos(t(n)). neg(t(k)).", "t(A):-on(A,B),\\+ red(B).", {1, 0}},
      {"on(k,k). on(m,n).", "pos(t(k)). neg(t(m)).", "t(A):-on(A,B),A\\=B.", {0, 1}},
      {":- dynamic none/1. red(k).", "pos(t(k)).", "t(A):-red(A),\\+ none(A).", {1, 0}},
      {"sunny. red(k).", "", "sunny, red(_).", {1, 0}},
      {PartiteGraph(50, 50), "pos(t(3)).", Chain(10), {1, 0}},
      {PartiteGraph(50, 50) + "red(far).", "pos(t(3)).", Chain(10) + ",red(N10)", {0, 0}},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(test.rule);
    const DatasetHandle dataset = client_.Upload(DataOf(test.facts, test.examples)).value();
    const Rules rules{test.rule};
    EXPECT_THAT(client_.ScoreAll(dataset, rules).value().counts, ElementsAre(test.answer));
    EXPECT_THAT(client_.ScoreAll(dataset, BatchOf(rules)).value().counts, ElementsAre(test.answer));
  }
}

TEST_F(CoverageTest, AHardRuleIsUnfinishedAndTheOthersAreAnswered) {
  const DatasetHandle dataset = client_.Upload(DataOf(PartiteGraph(280, 7), "pos(t(0)).")).value();
  const Rules rules{Chain(1), Clique(8), Chain(2)};
  EXPECT_THAT(client_.ScoreAll(dataset, rules, {.work_budget = 20'000'000}).value().counts,
              ElementsAre(Counts{1, 0}, std::nullopt, Counts{1, 0}));
  const ScoreSettings hurried{.work_budget = UINT64_MAX / 2, .time_limit = absl::Milliseconds(50)};
  EXPECT_THAT(client_.ScoreAll(dataset, Rules{Clique(8)}, hurried).value().counts,
              ElementsAre(std::nullopt));
}

TEST_F(CoverageTest, BitsetsFollowTheOrderOfTheExamples) {
  const DatasetHandle dataset = client_.Upload(SmallData()).value();
  const Scores scores = client_.ScoreAll(dataset, SmallBatch(2), {.want_bitsets = true}).value();
  EXPECT_THAT(scores.positive_bits, ElementsAre("\x01", std::string(1, '\0')));
  EXPECT_THAT(scores.negative_bits, ElementsAre(std::string(1, '\0'), "\x03"));
}

TEST_F(CoverageTest, ARequestMayBringItsOwnExamples) {
  const DatasetHandle dataset = client_.Upload(SmallData()).value();
  const auto fold = DataOf("", "pos(f(b)). pos(f(new)). neg(f(a)).");
  EXPECT_THAT(client_.ScoreAll(dataset, SmallBatch(3), {.examples = fold.get()}).value().counts,
              ElementsAre(Counts{0, 1}, Counts{1, 0}, Counts{2, 1}));
  EXPECT_EQ(client_.ScoreAll(dataset, SmallBatch(3)).value().counts, SmallAnswers(3));

  const absl::Status facts =
      client_.ScoreAll(dataset, SmallBatch(3), {.examples = dataset.source.get()}).status();
  EXPECT_EQ(ReasonOf(facts), "MALFORMED_MESSAGE");
}

TEST_F(CoverageTest, AnUploadInManyPartsIsTheDatasetItself) {
  const DatasetHandle dataset = client_.Upload(NumberData(-5, 150'000)).value();
  EXPECT_EQ(dataset.id, Dataset::Build(std::move(*NumberData(-5, 150'000))).value()->id());
  const v1::Dataset description = client_.GetDataset(dataset.id).value();
  EXPECT_EQ(description.relations(0).fact_count(), 150'000);
  EXPECT_EQ(description.example_sets(0).positive_count(), 150'000);
}

TEST_F(CoverageTest, DatasetsAreListedAcrossPagesAndDeleted) {
  std::set<std::string> ids;
  for (int i = 0; i < 105; ++i) ids.insert(client_.Upload(NumberData(i, 1)).value().id);
  ASSERT_OK(client_.Upload(NumberData(0, 1)).status());
  const std::string gone = ids.extract(ids.begin()).value();
  ASSERT_OK(client_.DeleteDataset(gone));

  std::vector<std::string> listed;
  const std::vector<v1::Dataset> datasets = client_.ListDatasets().value();
  std::ranges::transform(datasets, std::back_inserter(listed),
                         [](const auto& d) { return d.id(); });
  EXPECT_THAT(listed, testing::ElementsAreArray(ids));
  EXPECT_EQ(ReasonOf(client_.DeleteDataset(gone)), "UNKNOWN_DATASET");
  EXPECT_TRUE(absl::IsNotFound(client_.GetDataset(gone).status()));
  EXPECT_TRUE(absl::IsNotFound(client_.ScoreAll({gone}, SmallBatch(1)).status()));
}

TEST(LargeBatchTest, TravelsInPiecesAndARefusalNamesThePatternOfTheWhole) {
  TestServer server({.max_message_bytes = 2 << 20});
  const Client client = server.Connect();
  const DatasetHandle dataset = client.Upload(SmallData()).value();
  constexpr size_t kSize = 120'000;
  std::vector<uint32_t> patterns(kSize);
  for (size_t i = 0; i < kSize; ++i) patterns[i] = i % 3;
  const FlatBatch kinds = SmallBatch(3);
  FlatBatch batch = BatchSlicer(kinds).Slice(patterns).value();
  EXPECT_EQ(client.ScoreAll(dataset, batch).value().counts, SmallAnswers(kSize));
  EXPECT_GT(server.levers.started, 2);

  batch.binding_codes.back() |= 1 << 20;
  const absl::Status status = client.ScoreAll(dataset, batch).status();
  EXPECT_EQ(ReasonOf(status), "RESERVED_BITS");
  EXPECT_THAT(std::string(status.message()), HasSubstr("pattern 119999, atom 1"));
}

TEST(BatchSlicerTest, ASliceEqualsTheBatchOfItsPatterns) {
  const Rules kinds{"f(X):-p(X)", "f(a):-e(X,b),\\+ p(X)", "g(X,X):-e(X,Y),X\\=Y,Y\\=7",
                    "e(X,c),\\+ e(c,X),s", "f(X):-e(X,7),e(b,X)"};
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    Rules all;
    Rules chosen;
    std::vector<uint32_t> patterns;
    for (uint32_t i = 0; i < 12; ++i) {
      all.push_back(kinds[random() % kinds.size()]);
      if (i > 0 && random() % 2 == 0) continue;
      chosen.push_back(all.back());
      patterns.push_back(i);
    }
    const FlatBatch whole = BatchOf(all);
    const FlatBatch slice = BatchSlicer(whole).Slice(patterns).value();
    const FlatBatch direct = BatchOf(chosen);
    const auto arrays = [](const FlatBatch& b) {
      std::vector<std::string> names;
      names.reserve(b.atom_slots.size() + b.head_slots.size());
      for (const uint32_t slot : b.atom_slots) names.push_back(b.relations[slot].ToString());
      for (const uint32_t slot : b.head_slots) names.push_back(b.head_names[slot]);
      return std::tuple(
          names, b.constants,
          std::vector{b.head_arities, b.join_counts, b.body_offsets, b.body_lengths, b.atom_arities,
                      b.binding_offsets, b.binding_codes, b.constant_positions, b.constant_slots,
                      b.negated_atoms, b.comparison_patterns, b.comparison_kinds,
                      b.comparison_offsets});
    };
    ASSERT_TRUE(arrays(slice) == arrays(direct)) << "round " << round;
  }
}

}  // namespace
}  // namespace rulecov
