#include "client/readers/task_files.h"

#include "tests/readers/files/scratch_folder.h"
#include "tests/readers/printing.h"

namespace rulecov {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr TableOptions kHeader{.header = true};
constexpr TableOptions kNoHeader{.header = false};

class TaskFiles : public InScratchFolder {
 protected:
  static std::string Facts(const std::filesystem::path& path, const TableOptions& options = {}) {
    DataSource data;
    return printing::Show(ReadFacts(path, options, data), data);
  }

  static std::string Examples(const std::filesystem::path& path, const TableOptions& options = {}) {
    DataSource data;
    return printing::Show(ReadExamples(path, options, data), data);
  }
};

TEST_F(TaskFiles, ReadProlog) {
  EXPECT_EQ(Facts(Write("bk.pl", "\xEF\xBB\xBFp(a).")), "p/1<a>");
  EXPECT_EQ(Examples(Write("exs.pl", "pos(f(a)).")), "f/1+<a>-");
  EXPECT_EQ(ReadRules(Write("rules.pl", "f(X):-p(X)."))->batch.size(), 1);
  EXPECT_EQ(ReadRules(Write("rules.pl", "% none")).status().message(),
            "rules.pl: this file holds no rules");
  EXPECT_EQ(Facts("missing.pl"), "missing.pl: No such file or directory");
  EXPECT_EQ(ReadRules(".").status().message(), ".: Is a directory");
  EXPECT_THAT(Facts(Write("bk.pl", std::string("\xFF\xFEp\0", 4))), HasSubstr("UTF-8"));
}

TEST_F(TaskFiles, TablesAsSavedEqualCleanOnes) {
  for (const char* text :
       {"from,to\na,7\nb,c\n", "\xEF\xBB\xBF\"from\",\"to\"\r\n\"a\",\"7\"\r\n\"b\",\"c\"",
        "from,to\ra,7\rb,c\r", "\nfrom, to\n \n a , 7\n,\nb, \"c\" \n\n",
        "from,to,\na,7,\nb,c,\n"}) {
    EXPECT_EQ(Facts(Write("e.csv", text), kHeader), "e/2<a #7><b c>") << text;
  }
  EXPECT_EQ(Facts(Write("e.CSV", "a;1,5\n"), {false, ';'}), "e/2<a 1,5>");
  EXPECT_EQ(Facts(Write("e.tsv", "a, b\t\"c\td\"\n"), kNoHeader), "e/2<a, b c\td>");
  EXPECT_EQ(Facts(Write("e.csv", "\"a,\"\"b\"\"\r\nc\",5\"\n"), kNoHeader), "e/2<a,\"b\"\nc 5\">");
}

TEST_F(TaskFiles, OnlyPlainIntegersAreIntegers) {
  EXPECT_EQ(
      Facts(Write("n.facts",
                  "7\n007\n-7\n+7\n0\n-0\n7.0\n18446744073709551615\n"
                  "18446744073709551616\n\"7\"\n")),
      "n/1<#7><007><#-7><+7><#0><-0><7.0><#18446744073709551615><18446744073709551616><\"7\">");
}

TEST_F(TaskFiles, AHeaderIsNeverGuessed) {
  EXPECT_THAT(Facts(Write("e.csv", "0,1\n0,1\n")), HasSubstr("--header or --no-header"));
  EXPECT_EQ(Facts("e.csv", kHeader), "e/2<#0 #1>");
  EXPECT_EQ(Facts("e.csv", kNoHeader), "e/2<#0 #1><#0 #1>");
  EXPECT_THAT(Examples("e.csv"), HasSubstr("--header or --no-header"));
  EXPECT_EQ(Facts(Write("e.csv", "from,to\n"), kHeader), "e/2");
}

TEST_F(TaskFiles, TableRefusalsNameTheLineAndCause) {
  for (const auto& [text, message] :
       TextCases{{"x,y\n\"a\nb\",c\nd\n", "e.csv:4: this row has 1 filled cells, but line 1 has 2"},
                 {"", "e.csv:1: this table is empty"},
                 {"x,y\n,b\n", "e.csv:2: cell 1 is empty"},
                 {",x,y\n0,a,b\n", "e.csv:1: cell 1 is empty; name the column"},
                 {"x,y\na,b\nx,y\n", "e.csv:3: this row repeats the header"},
                 {"x,y\na,\"b\nc,d\n", "e.csv:2: a quoted cell is not closed"},
                 {"x;y\na;b\n", "e.csv:1: `;` in `x;y` may separate cells"},
                 {"a;1,5\n", "e.csv:1: `;` in `a;1` may separate cells"},
                 {"x,y\ncaf\xE9,b\n", "e.csv:2: this is not UTF-8"},
                 {"a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q\n", "e.csv:1: a table may have at most 16"}}) {
    EXPECT_THAT(Facts(Write("e.csv", text), kHeader), StartsWith(message));
  }
}

TEST_F(TaskFiles, AFolderHoldsOneRelationPerTable) {
  EXPECT_THAT(Facts(Write("facts/notes.txt", "x").parent_path()), HasSubstr("holds no .csv"));
  Write("facts/e.csv", "x,y\na,b\n");
  Write("facts/._e.csv", "\xFF");
  Write("facts/p.facts", "a\n");
  EXPECT_EQ(Facts("facts", kHeader), "e/2<a b> p/1<a>");
  Write("facts/q.facts", "");
  EXPECT_THAT(Facts("facts", kHeader), HasSubstr("p/1<a> q/1 q/2 "));
}

TEST_F(TaskFiles, LabelsSettleTheHeader) {
  for (const char* text : {"a,b,pos\nb,c,neg\n", "a,b,1\nb,c,0\n",
                           "x,y,Label\na,b,TRUE\nb,c,FALSE\n", "label,x,y\npos,a,b\nneg,b,c\n"}) {
    for (const TableOptions& options : {TableOptions(), kNoHeader}) {
      EXPECT_EQ(Examples(Write("exs.csv", text), options), "/2+<a b>-<b c>") << text;
    }
  }
  EXPECT_THAT(Examples(Write("exs.csv", "x,positive\na,true\n")), HasSubstr("does not go with"));
  EXPECT_THAT(Examples("exs.csv", kHeader), HasSubstr("ends in a label"));
  EXPECT_EQ(Examples(Write("exs.csv", "sign,label\nneg,1\n"), kHeader), "/1+<neg>-");
  EXPECT_THAT(Examples(Write("exs.csv", "a,poss\nb,neg\n")), HasSubstr("--header"));
  EXPECT_THAT(Examples("exs.csv", kNoHeader), HasSubstr("found `poss`"));
  EXPECT_THAT(Examples(Write("exs.csv", "pos,0\nneg,1\n")), HasSubstr("found `pos` first"));
}

TEST_F(TaskFiles, FileNamesGiveSignAndHead) {
  Write("exs/pos.facts", "a\n");
  Write("exs/Negatives.facts", "b\n");
  Write("exs/g.pos.facts", "a\tb\n");
  Write("exs/h.csv", "c,neg\nd,pos\n");
  EXPECT_EQ(Examples("exs"), "/1+<a>-<b> g/2+<a b>- h/1+<d>-<c>");
  Write("exs/g_neg.facts", "a\n");
  EXPECT_THAT(Examples("exs"), HasSubstr("positives are of `g/2` but the negatives of `g/1`"));
  Write("exs/neg.txt", "c\n");
  EXPECT_THAT(Examples("exs"), StartsWith("exs/neg.txt: "));
}

}  // namespace
}  // namespace rulecov
