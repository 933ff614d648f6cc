#include <gtest/gtest.h>

#include <random>
#include <set>

#include "tests/engine/support/random_task.h"

namespace rulecov::testing {
namespace {

std::string IdOfText(const std::string& facts, const std::string& examples = "") {
  return DatasetOf(ParseTask(facts, examples, "?- p(_)."))->id();
}

TEST(ValueTable, KeepsNumbersAndSymbolsApart) {
  ValueTable values;
  const ValueId one = values.Intern(int64_t{1});
  EXPECT_EQ(values.Intern(uint64_t{1}), one);
  EXPECT_NE(values.Intern("1"), one);
  EXPECT_NE(values.Intern(int64_t{-1}), values.Intern(~uint64_t{0}));
  EXPECT_EQ(values.size(), 4);
}

TEST(ValueTable, TellsApartSymbolsThatDifferInOneByteOrInSize) {
  ValueTable values;
  std::vector<std::string> symbols;
  for (size_t size = 0; size < 20; ++size) {
    symbols.emplace_back(size, '\0');
    for (size_t place = 0; place < size; ++place) {
      for (const char byte : {'a', '\xFF'}) symbols.emplace_back(size, '\0')[place] = byte;
    }
  }
  for (int round = 0; round < 2; ++round) {
    for (ValueId id = 0; id < symbols.size(); ++id) {
      ASSERT_EQ(values.Intern(std::string_view(symbols[id])), id);
    }
  }
}

TEST(ValueTable, InternsInBulkAsOneByOne) {
  std::mt19937 random(1);
  ValueTable bulk;
  ValueTable single;
  for (const int64_t range : {int64_t{5'000}, int64_t{50}, int64_t{3'000}, int64_t{1} << 40}) {
    std::vector<int64_t> numbers(400);
    for (int64_t& number : numbers) number = static_cast<int64_t>(random()) % range - 3;
    std::vector<ValueId> ids;
    bulk.InternAll(numbers, ids);
    for (size_t i = 0; i < numbers.size(); ++i) {
      ASSERT_EQ(ids[i], single.Intern(numbers[i]));
      ASSERT_EQ(bulk[ids[i]], ValueView(numbers[i]));
    }
  }
}

TEST(Index, FindsExactlyTheMatchingRows) {
  std::mt19937 random(2);
  // A wide spread of keys makes the directory coarser than one bucket a key.
  for (const uint32_t spread : {1, 1'000'000}) {
    // Three columns of the wide spread do not fit in one sort key.
    for (const uint32_t arity : {2, 3}) {
      std::vector<std::vector<ValueId>> columns(arity);
      std::set<std::vector<ValueId>> rows;
      for (int i = 0; i < 500; ++i) {
        std::vector<ValueId> row;
        row.reserve(columns.size());
        for (auto& column : columns) row.push_back(column.emplace_back(random() % 9 * spread + 5));
        rows.insert(row);
      }
      const std::vector<const ValueId*> pointers{columns[0].data(), columns[1].data(),
                                                 columns.back().data()};
      const Index index({pointers.data(), arity}, 500);
      const IndexView& view = index.view();
      ASSERT_EQ(view.rows, rows.size());
      for (const ValueId first : {4U, 5U, 6U, 3 * spread + 5, 8 * spread + 5, 9 * spread + 5}) {
        const auto matches = [&](const auto& row) { return row[0] == first && row[1] == 5; };
        EXPECT_EQ(view.Narrow(view.Find(first), 1, 5).size(), std::ranges::count_if(rows, matches));
      }
    }
  }
}

TEST(Dataset, IdIgnoresTheOrderAndRepetitionOfFacts) {
  std::mt19937 random(3);
  for (uint32_t seed = 0; seed < 10; ++seed) {
    Task task = RandomTask(seed, {.rules = 0});
    const std::string id = DatasetOf(task)->id();
    for (auto& [signature, facts] : task.facts) {
      if (!facts.empty()) facts.push_back(facts.front());
      std::ranges::shuffle(facts, random);
    }
    DataSource source = SourceOf(task);
    source.values.Intern("in no table");
    EXPECT_EQ((*Dataset::Build(std::move(source)))->id(), id);
  }
}

TEST(Dataset, IdChangesWithAnyContent) {
  const std::vector<std::string> ids{IdOfText("p(1)."),
                                     IdOfText("p('1')."),
                                     IdOfText("q(1)."),
                                     IdOfText("p(1). r."),
                                     IdOfText(":- dynamic r/0.\np(1)."),
                                     IdOfText("e(1,2)."),
                                     IdOfText("e(2,1)."),
                                     IdOfText("p(1).", "pos(f(1))."),
                                     IdOfText("p(1).", "neg(f(1))."),
                                     IdOfText("p(1).", "pos(f(1)). pos(f(2))."),
                                     IdOfText("p(1).", "pos(f(2)). pos(f(1)).")};
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
}

TEST(Dataset, RefusesMalformedTables) {
  const auto build = [](const Signature& signature, const Rows& rows) {
    DataSource source;
    source.values.Intern("a");
    source.relations[signature] = rows;
    return Dataset::Build(std::move(source)).status();
  };
  EXPECT_TRUE(build({"p", 2}, {{{0}, {0}}, 1}).ok());
  EXPECT_TRUE(HasReason(build({"p", 2}, {{{0}}, 1}), reason::kMalformedTable));
  EXPECT_TRUE(HasReason(build({"p", 2}, {{{0}, {0, 0}}, 1}), reason::kMalformedTable));
  EXPECT_TRUE(HasReason(build({"p", 1}, {{{1}}, 1}), reason::kMalformedTable));
  EXPECT_TRUE(HasReason(build({"p", 17}, {}), reason::kTableTooLarge));
  EXPECT_TRUE(HasReason(build({"p", 0}, {{}, kMaxRows + 1}), reason::kTableTooLarge));
}

}  // namespace
}  // namespace rulecov::testing
