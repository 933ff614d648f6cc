#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "core/cpu/cpu_backend.h"
#include "core/rule/binding.h"
#include "core/rule/reasons.h"
#include "tests/engine/support/random_task.h"
#include "tests/reference/flat_scorer.h"

namespace rulecov::testing {
namespace {

void ExpectRefusal(const absl::Status& status, const Reason& why, const Place& place = {}) {
  const std::optional<Refusal> refusal = RefusalOf(status);
  ASSERT_TRUE(refusal) << "expected " << why.name << ", got " << status;
  EXPECT_EQ(refusal->reason, why.name) << status;
  EXPECT_EQ(refusal->place.pattern, place.pattern) << status;
  EXPECT_EQ(refusal->place.atom, place.atom) << status;
}

std::vector<Term> FreshVariables(uint32_t first, uint32_t count) {
  std::vector<Term> terms;
  for (uint32_t id = first; id < first + count; ++id) terms.emplace_back(Variable{id});
  return terms;
}

absl::Status FlattenSecond(const Pattern& rule) {
  return Flatten(std::vector{Pattern{{"f"}, {{"p"}}}, rule}).status();
}

TEST(Binding, CodesAreTheDocumentedOnes) {
  EXPECT_EQ(EncodeBinding({Binding::Kind::kHead, 3}), 3U);
  EXPECT_EQ(EncodeBinding({Binding::Kind::kJoin, 5}), 0x80000005U);
  EXPECT_EQ(DecodeBinding(0x800000FF), (Binding{Binding::Kind::kJoin, 255}));
  EXPECT_EQ(DecodeBinding(7), (Binding{Binding::Kind::kHead, 7}));
  for (uint32_t bit = 8; bit < 31; ++bit) EXPECT_FALSE(DecodeBinding(1U << bit));
}

TEST(Flatten, LaysOutParallelArrays) {
  using ::testing::ElementsAre;
  const FlatBatch flat =
      *Flatten(ParseTask("", "", "f(X,X):-e(X,Y),\\+ e(Y,c),X\\=Y. g(Z):-p(Z).").rules);
  EXPECT_THAT(flat.head_arities, ElementsAre(2, 1));
  EXPECT_THAT(flat.join_counts, ElementsAre(1, 0));
  EXPECT_THAT(flat.body_offsets, ElementsAre(0, 2));
  EXPECT_THAT(flat.body_lengths, ElementsAre(2, 1));
  EXPECT_THAT(flat.atom_slots, ElementsAre(0, 0, 1));
  EXPECT_THAT(flat.binding_offsets, ElementsAre(0, 2, 8));
  EXPECT_THAT(flat.binding_codes, ElementsAre(0, kJoinBit, kJoinBit, 0, 1, 0, 0, kJoinBit, 0));
  EXPECT_THAT(flat.constant_positions, ElementsAre(3));
  EXPECT_THAT(flat.negated_atoms, ElementsAre(1));
  EXPECT_THAT(flat.comparison_kinds, ElementsAre(FlatBatch::kEqual, FlatBatch::kNotEqual));
}

TEST(Flatten, RefusesWhatPassesABound) {
  ExpectRefusal(Flatten({}).status(), reason::kEmptyBatch);
  ExpectRefusal(FlattenSecond({{"f", FreshVariables(0, 1)}}), reason::kEmptyBody, {1});
  ExpectRefusal(FlattenSecond({{"f", FreshVariables(0, 17)}, {{"p"}}}), reason::kHeadArityTooLarge,
                {1});
  ExpectRefusal(FlattenSecond({{"f"}, std::vector<Atom>(33, {"p"})}), reason::kTooManyAtoms, {1});
  ExpectRefusal(FlattenSecond({{"f"}, {{"p"}, {"w", FreshVariables(0, 17)}}}),
                reason::kAtomArityTooLarge, {1, 1});
  ExpectRefusal(FlattenSecond({{"f"},
                               {{"w", FreshVariables(0, 16)},
                                {"w", FreshVariables(16, 16)},
                                {"p", FreshVariables(32, 1)}}}),
                reason::kTooManyJoinVariables, {1});
  ExpectRefusal(FlattenSecond({{"f"}, {{"p"}}, std::vector<Inequality>(129)}),
                reason::kTooManyComparisons, {1});
}

TEST(Flatten, ARuleAtEveryBoundIsScored) {
  const Tuple ones(16, int64_t{1});
  Tuple other = ones;
  other.back() = int64_t{2};
  Task task{.facts = {{{"w", 16}, {ones}}}, .examples = {{{"f", 16}, {{ones}, {other}}}}};
  Pattern& rule = task.rules.emplace_back(Atom{"f", FreshVariables(0, 16)});
  for (uint32_t i = 0; i < kMaxBodyAtoms; ++i)
    rule.body.push_back({"w", FreshVariables(i + 1, 16)});
  rule.inequalities.assign(kMaxComparisons, {Variable{47}, Value("z")});
  for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk, Strategy::kProducts}) {
    const auto scores = ScoreAll(*MakeCpuBackend({}), BatchOf(task), {.strategy = strategy});
    EXPECT_THAT(scores->positives, ::testing::ElementsAre(1));
    EXPECT_THAT(scores->negatives, ::testing::ElementsAre(0));
  }
}

class CheckTest : public ::testing::Test {
 protected:
  void Expect(const std::function<void(FlatBatch&)>& damage, const Reason& why,
              const Place& place = {}) {
    FlatBatch flat = *Flatten(task_.rules);
    damage(flat);
    ExpectRefusal(CheckedBatch::Check(std::move(flat), DatasetOf(task_)).status(), why, place);
  }

  // The binding codes are X, then X Y, Y c, X Y.
  Task task_ = ParseTask("p(a). e(a,b).", "pos(f(a)). pos(g(a)).",
                         "f(X):-p(X). f(X):-e(X,Y),\\+ e(Y,c),X\\=Y.");
};

TEST_F(CheckTest, RefusesEmptyAndRaggedArrays) {
  Expect([](FlatBatch& flat) { flat = {}; }, reason::kEmptyBatch);
  for (auto array : {&FlatBatch::join_counts, &FlatBatch::body_offsets, &FlatBatch::body_lengths,
                     &FlatBatch::head_slots, &FlatBatch::atom_arities, &FlatBatch::binding_offsets,
                     &FlatBatch::constant_slots, &FlatBatch::comparison_kinds}) {
    Expect([&](FlatBatch& flat) { (flat.*array).pop_back(); }, reason::kLengthMismatch);
  }
}

TEST_F(CheckTest, RefusesWhatPassesABound) {
  Expect([](FlatBatch& flat) { flat.body_lengths[0] = 0; }, reason::kEmptyBody, {0});
  Expect([](FlatBatch& flat) { flat.body_lengths[1] = 33; }, reason::kTooManyAtoms, {1});
  Expect([](FlatBatch& flat) { flat.join_counts[1] = 33; }, reason::kTooManyJoinVariables, {1});
  Expect([](FlatBatch& flat) { flat.head_arities[1] = 17; }, reason::kHeadArityTooLarge, {1});
  Expect([](FlatBatch& flat) { flat.atom_arities[2] = 17; }, reason::kAtomArityTooLarge, {1, 1});
}

TEST_F(CheckTest, RefusesBadBindingCodes) {
  const auto with_code = [](uint32_t code) {
    return [code](FlatBatch& flat) { flat.binding_codes[3] = code; };
  };
  Expect(with_code(1U << 8), reason::kReservedBits, {1, 1});
  Expect(with_code(kJoinBit | 1U << 30), reason::kReservedBits, {1, 1});
  for (const uint32_t index : {1, 16, 32, 64, 255}) {
    Expect(with_code(index), reason::kHeadIndexOutOfRange, {1, 1});
    Expect(with_code(kJoinBit | index), reason::kJoinIndexOutOfRange, {1, 1});
  }
  Expect([](FlatBatch& flat) { flat.binding_codes[6] = 1; }, reason::kHeadIndexOutOfRange, {1});
}

TEST_F(CheckTest, RefusesOffsetsThatLeaveTheirArray) {
  const Reason& why = reason::kOffsetOutOfRange;
  for (const uint32_t offset : {7U, ~0U}) {
    Expect([&](FlatBatch& flat) { flat.body_offsets[1] = offset; }, why, {1});
    Expect([&](FlatBatch& flat) { flat.binding_offsets[1] = offset; }, why, {1, 0});
    Expect([&](FlatBatch& flat) { flat.comparison_offsets[0] = offset; }, why, {1});
    Expect([&](FlatBatch& flat) { flat.comparison_patterns[0] = offset; }, why);
    Expect([&](FlatBatch& flat) { flat.constant_positions[0] = offset; }, why);
    Expect([&](FlatBatch& flat) { flat.negated_atoms[0] = offset; }, why);
  }
}

TEST_F(CheckTest, RefusesWhatItCannotResolve) {
  Expect([](FlatBatch& flat) { flat.atom_slots[2] = 2; }, reason::kUnknownSlot, {1, 1});
  Expect([](FlatBatch& flat) { flat.head_slots[1] = 1; }, reason::kUnknownSlot, {1});
  Expect([](FlatBatch& flat) { flat.constant_slots[0] = 1; }, reason::kUnknownSlot);
  Expect([](FlatBatch& flat) { flat.atom_slots[1] = 0; }, reason::kArityMismatch, {1, 0});
  Expect([](FlatBatch& flat) { flat.relations[1].name = "p"; }, reason::kUnknownRelation, {1, 0});
  Expect([](FlatBatch& flat) { flat.head_names[0] = "h"; }, reason::kUnknownExampleSet, {0});
  Expect([](FlatBatch& flat) { flat.head_slots.clear(); }, reason::kUnknownExampleSet, {0});
}

TEST_F(CheckTest, RefusesComparisonsWithoutMeaning) {
  const Reason& why = reason::kInvalidComparison;
  Expect([](FlatBatch& flat) { flat.comparison_kinds[0] = 2; }, why, {1});
  Expect([](FlatBatch& flat) { flat.comparison_kinds[0] = FlatBatch::kEqual; }, why, {1});
  Expect([](FlatBatch& flat) { flat.negated_atoms.push_back(1); }, why, {1});
}

TEST_F(CheckTest, NamesTheUnknownRelation) {
  task_.rules[1].body[1].relation = "ee";
  EXPECT_EQ(CheckedBatch::Check(*Flatten(task_.rules), DatasetOf(task_)).status().message(),
            "pattern 1, atom 1: unknown relation ee/2");
}

TEST(Check, WhateverItAcceptsIsScoredExactly) {
  const Task task = RandomTask(4, {.rules = 4});
  const auto dataset = DatasetOf(task);
  const auto backend = MakeCpuBackend({});
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 3'000; ++round) {
    FlatBatch flat = *Flatten(task.rules);
    std::vector<uint32_t>* arrays[] = {
        &flat.head_arities, &flat.join_counts,  &flat.body_offsets,    &flat.body_lengths,
        &flat.atom_slots,   &flat.atom_arities, &flat.binding_offsets, &flat.binding_codes};
    std::vector<uint32_t>& array = *arrays[random() % std::size(arrays)];
    array[random() % array.size()] ^= 1U << (random() % 4 == 0 ? random() % 32 : random() % 2);
    const auto batch = CheckedBatch::Check(std::move(flat), dataset);
    if (!batch.ok()) continue;
    ++accepted;
    const auto scores = ScoreAll(*backend, *batch);
    for (size_t i = 0; i < task.rules.size(); ++i) {
      ASSERT_EQ(FlatCoverage(**batch, i),
                (CoverageCounts{scores->positives[i], scores->negatives[i]}));
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace rulecov::testing
