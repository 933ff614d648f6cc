#include "client/readers/bias.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/readers/files/scratch_folder.h"

namespace rulecov {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class BiasFiles : public InScratchFolder {
 protected:
  static std::string Typed(const Predicate& predicate) {
    return absl::StrCat(predicate.signature.ToString(), predicate.types.empty() ? "" : ":",
                        absl::StrJoin(predicate.types, ","));
  }

  // "f/1:a <- p/2:a,b q/1", or the error's message.
  static std::string Predicates(const std::string& text) {
    const auto bias = ReadBias(Write("b.pl", text));
    if (!bias.ok()) return std::string(bias.status().message());
    std::string shown = bias->space.head ? Typed(*bias->space.head) + " <-" : "<-";
    for (const Predicate& predicate : bias->space.body) shown += " " + Typed(predicate);
    return shown;
  }

  static std::vector<std::string> Listed(const std::string& text) {
    return ReadBias(Write("b.pl", text)).value().not_applied;
  }

  static std::string Times(int count, const std::string& text) {
    return absl::StrJoin(std::vector(count, text), "");
  }

  // Each text is put on the second line.
  static void ExpectRefused(TextCases cases) {
    for (const auto& [text, cause] : cases) {
      EXPECT_THAT(Predicates("body_pred(p,2).\n" + text),
                  AllOf(StartsWith("b.pl:2: "), HasSubstr(cause)));
    }
  }
};

TEST_F(BiasFiles, Declarations) {
  EXPECT_EQ(
      Predicates("type(q,(a,)). head_pred(f,1). body_pred(q,1). body_pred(p,2). body_pred(q,1)."
                 "head_pred(f,1). type(f,(a,)). type(q,(a,)). type(unused,7). body_pred(q,2)."
                 "type(q,(a,b,)). body_pred(z,0). type(z,())."),
      "f/1:a <- q/1:a p/2 q/2:a,b z/0");
  EXPECT_EQ(Predicates("% nothing"), "<-");
  const SearchSpace space =
      ReadBias(Write("b.pl", "max_body(3). max_vars(N+1) :- max_body(N).")).value().space;
  EXPECT_EQ(space.max_body, 3);
  EXPECT_EQ(space.max_variables, 4);
  EXPECT_EQ(ReadBias(Write("b.pl", ""))->space.max_body, SearchSpace::kDefaultMaxBody);
  EXPECT_EQ(ReadBias("missing.pl").status().message(), "missing.pl: No such file or directory");
}

TEST_F(BiasFiles, RulesDeriveDeclarationsInTheOrderOfTheFile) {
  for (const auto& [text, expected] :
       TextCases{{"body_pred(P,1) :- constant(P,_). type(P,(T,)) :- constant(P,T). body_pred(z,2)."
                  "body_pred(red,1). constant(red,hue). constant(big,size).",
                  "<- red/1:hue big/1:size z/2"},
                 {"body_pred(P,A) :- P != x, c(P,A). c(x,1). c(y,2).", "<- y/2"},
                 {"body_pred(a,1;b,2). body_pred((c;d),1..2).", "<- a/1 b/2 c/1 c/2 d/1 d/2"},
                 {"body_pred(p,N) :- N > 1, N = 0..5; N*2-1 <= 5.", "<- p/2 p/3"},
                 {"body_pred(P,1) :- c(T), T = (P,_,_), P < m. c((a,1,2)). c((z,1,1)). c((b,1)).",
                  "<- a/1"},
                 {"body_pred(P,1) :- e(P,P). e(a,b). e(c,c). e(\"x. % \\\"\",y).", "<- c/1"},
                 {"body_pred(P,1) :- r(P). r(Y) :- r(X), e(X,Y). r(a). e(b,a). e(a,b). e(c,d).",
                  "<- a/1 b/1"},
                 {"body_pred(P,1) :- constant(P,_).", "<-"}}) {
    EXPECT_EQ(Predicates(text), expected) << text;
  }
}

TEST_F(BiasFiles, ListWhatIsNotApplied) {
  EXPECT_THAT(Listed("enable_recursion. c(a). body_pred(P,1) :- c(P), enable_recursion.\n"
                     "direction(a,(in,)). direction(b,(out,)).\n"
                     ":-\n\tclause(C), % why\n  #count{V : var_type(C,V,t)} != 1.\n"
                     "bad_body(a,V) :- vars(_,V), not ok(V). #show c/1. #defined c/1.\n"
                     "direction(c,(in,)). bodypred(\"\x1B\",1)."),
              ElementsAre("b.pl:1: enable_recursion.",
                          "b.pl:2: direction(a,(in,)). (and 2 more of direction/2)",
                          "b.pl:3: :- clause(C), #count{V : var_type(C,V,t)} != 1.",
                          "b.pl:6: bad_body(a,V) :- vars(_,V), not ok(V).",
                          "b.pl:7: bodypred(\"\\x1B\\\",1)."));
  EXPECT_THAT(Listed("n(\"" + Times(100, "é") + "\")."),
              ElementsAre("b.pl:1: n(\"" + Times(58, "é") + "..."));
}

TEST_F(BiasFiles, AsSavedEqualCleanOnes) {
  const std::string text =
      "head_pred(f,1). % é\n%* body_pred(a,1).\n%* b *% *%\nbody_pred(p,\n2).\n:- a,\nb.";
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string saved = "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", end}});
    EXPECT_EQ(Predicates(saved), "f/1 <- p/2");
    EXPECT_THAT(Listed(saved), ElementsAre("b.pl:6: :- a, b."));
  }
}

TEST_F(BiasFiles, RefuseBadDeclarations) {
  ExpectRefused({{"head_pred(f,1). head_pred(g,1).", "head_pred differs from that on line 2"},
                 {"max_body(3). max_body(4).", "max_body differs"},
                 {"max_vars(many).", "positive integer"},
                 {"max_body(0).", "positive integer"},
                 {"max_body(2.5).", "`2.5` is not a 32-bit"},
                 {"max_body(4294967297).", "not a 32-bit"},
                 {"head_pred(f,3). max_vars(2).", "below the arity of f/3"},
                 {"body_pred(q,-1).", "from 0 to 16"},
                 {"body_pred(q,17).", "from 0 to 16"},
                 {"body_pred(\"q\",1).", "plain name"},
                 {"body_pred(Q,1).", "`Q` has no value"},
                 {"body_pred(has-car,1).", "cannot be part of a name"},
                 {"type(p,(a,)).", "types p/1, but the declared arity is 2"},
                 {"type(p,(a)).", "tuple of names"},
                 {"type(p,(a,b)). type(p,(a,c)).", "the type of p/2 differs"}});
}

TEST_F(BiasFiles, RefuseNeededRulesThatCannotBeEvaluated) {
  ExpectRefused({{"body_pred(q,1) :- not a.", "`not` is not supported"},
                 {"c(q) :- not a.\nbody_pred(P,1) :- c(P).", "`not` is not supported"},
                 {"max_body(N) :- N = #count{P : c(P)}.", "`#count` is not supported"},
                 {"{body_pred(q,1)}.", "not one plain atom"},
                 {"a; body_pred(q,1).", "not one plain atom"},
                 {"body_pred(q,1) :- c(a;b).", "more than plain atoms"},
                 {"body_pred(q,1) :- clause(1).", "solver knows clause/1"},
                 {"body_pred(q,1) :- a < 1.", "two integers or two names"},
                 {"max_body(65536*65536).", "beyond 32 bits"},
                 {"#const n=3.", "`#const` is not supported"},
                 {"#include \"more.pl\".", "`#include` is not supported"}});
}

TEST_F(BiasFiles, RefuseBadSyntax) {
  ExpectRefused({{":- a(X)\nbody_pred(q,1).", "full stop before `body_pred(q,1).`"},
                 {":- a\n:- b.", "full stop before"},
                 {"body_pred(q,1)\n\n", "full stop at the end"},
                 {"body_pred(q,1.", "brackets do not match"},
                 {"a).", "brackets do not match"},
                 {"body_pred(P,1) :- c(P,).", "an argument is missing"},
                 {"%* open\n", "has no `*%`"},
                 {"a(\"open).\n", "not clingo's syntax"},
                 {"/* Prolog */", "not clingo's syntax"},
                 {"body_pred('Q',1).", "not clingo's syntax"},
                 {"% \xE9", "UTF-8"}});
}

TEST_F(BiasFiles, Limits) {
  ExpectRefused({{"a" + Times(33, "("), "nest too deeply"},
                 {Times(257, "a") + ".", "too long"},
                 {"max_body(1" + Times(33, "+1") + ").", "arithmetic is too long"},
                 {"max_body(1) :- a" + Times(64, ",a") + ".", "body is too long"},
                 {"c(1..2000000000). max_body(1) :- c(_).", "too many facts"},
                 {"c(z). c(s(X)) :- c(X). max_body(1) :- c(_).", "too many facts"},
                 {"c(1..99). max_body(1) :- c(_), c(_), c(_), c(_), c(0).", "too many steps"}});
  EXPECT_EQ(Predicates(std::string((1 << 20) + 1, ' ')), "b.pl:1: this file is over 1 MiB");
}

}  // namespace
}  // namespace rulecov
