#include "client/readers/graph_files.h"

#include "tests/readers/files/scratch_folder.h"
#include "tests/readers/printing.h"

namespace rulecov {
namespace {

using testing::StartsWith;

class GraphFiles : public InScratchFolder {
 protected:
  static std::string Triples(const std::string& text) {
    DataSource data;
    return printing::Show(ReadTriples(Write("t.tsv", text), data), data);
  }

  // Each rule as "line pattern;".
  static std::string Rules(const std::string& text) {
    const auto rules = ReadGraphRules(Write("r.txt", text));
    if (!rules.ok()) return std::string(rules.status().message());
    std::string shown;
    for (size_t rule = 0; rule < rules->patterns.size(); ++rule) {
      shown += std::to_string(rules->origins[rule].line) + " " +
               printing::Show(rules->patterns[rule]) + ";";
    }
    return shown;
  }
};

TEST_F(GraphFiles, TriplesAreVerbatim) {
  EXPECT_EQ(Triples("\xEF\xBB\xBF"
                    "007\tp\t7\r\n\r\n\"a\"\tp\tb, c\t\r\n"),
            "p/2<007 7><\"a\" b, c>");
  EXPECT_THAT(Triples("a\tp\tb\na\tp\n"), StartsWith("t.tsv:2: expected subject"));
  EXPECT_THAT(Triples("a p b\n"), StartsWith("t.tsv:1: expected subject"));
  EXPECT_THAT(Triples("\tp\tb\n"), StartsWith("t.tsv:1: the subject"));
  EXPECT_THAT(Triples("<a>\t<p>\t<b>.\n"), StartsWith("t.tsv:1: cells are taken verbatim"));
  EXPECT_EQ(Triples("\n"), "t.tsv: this file holds no triples");
}

TEST_F(GraphFiles, AmieOutputAsSaved) {
  const std::string log = "Loading files... \nStarting the mining phase... \nRule\tHead Coverage\n";
  for (const char* rule :
       {"?a  p  ?e  ?e  q  007   => ?a  h  ?b\t0.5\t3\t?b",
        "?a p ?e ?e q 007 => ?a h ?b\t0,5\t3\t-1", "h(?a, ?b) <= p(?a, ?e), q(?e, 007)\t0.5\t3\t?a",
        "6\t3\t0.5\th(X,Y) <= p(X,A), q(A,007)"}) {
    EXPECT_EQ(Rules(log + rule + "\r\nMining done in 1 s\n1 rules mined.\n"),
              "4 h<$0 $1>: p<$0 $2> q<$2 007>;");
  }
  EXPECT_EQ(Rules("?a  p  New York   => ?a  h  X"), "1 h<$0 X>: p<$0 New York>;");
  EXPECT_THAT(Rules(log + "?a  p  ?b  "), StartsWith("r.txt:4: "));
  EXPECT_THAT(Rules(log + "?a  p   => ?a  h  ?b"), StartsWith("r.txt:4: "));
  for (const char* saved : {"?b  p  ?a   => ?a  h  ?b,0.9,4", "\"?b  p  ?a   => ?a  h  c\"",
                            "Rule;Support\n?a  p  ?b   => ?a  h  c;4"}) {
    EXPECT_THAT(Rules(saved), StartsWith("r.txt:1: "));
  }
  EXPECT_EQ(Rules(log), "r.txt: this file holds no rules");
}

TEST_F(GraphFiles, AnyBurlRules) {
  for (const auto& [text, pattern] :
       TextCases{{"h(X,Y) <= p(X,A), q(Y,A)", "h<$0 $1>: p<$0 $2> q<$1 $2>"},
                 {"h(X, Y)<=p(X,A),q(Y, A).", "h<$0 $1>: p<$0 $2> q<$1 $2>"},
                 {"h(X,Paris,_(Texas)) <= p(a,_b_(c),X)", "h<$0 Paris,_(Texas)>: p<a,_b_(c) $0>"},
                 {"h(X,Washington,D) <= p(X,:)), q(X,(:), r(X,c)",
                  "h<$0 Washington,D>: p<$0 :)> q<$0 (:> r<$0 c>"},
                 {"/a./b(X,me_myself_i) <= p(me_myself_i,X)", "/a./b<$0 $0>: p<$0 $0>"},
                 {"h(X,007) <= ", "h<$0 007>:"}}) {
    EXPECT_EQ(Rules("9\t3\t0.33\t" + text + "\r\n"), "1 " + pattern + ";");
    EXPECT_EQ(Rules("# mined\n" + text), "2 " + pattern + ";");
  }
  for (const char* bad :
       {"9\t3\t0.3\th(X,Y) <= p(X,", "9\t3\t0.3\th(X", "h(X,Y) <= p(X)", "h(X,Y) <=\tp(X,Y)",
        "h(X,Y) <= p(X,A,Y)", "9 3 0.3 h(X,Y) <= p(X,Y)", "h(X,Y) :- p(X,Y)."}) {
    EXPECT_THAT(Rules(std::string("h(X,Y) <= p(X,Y)\n") + bad), StartsWith("r.txt:2: "));
  }
}

TEST_F(GraphFiles, PrologRules) {
  EXPECT_EQ(Rules("% h(X,Y) <= p(X,Y)\nh(X,007) :-\n p(X,'A')."), "2 h<$0 007>: p<$0 A>;");
}

}  // namespace
}  // namespace rulecov
