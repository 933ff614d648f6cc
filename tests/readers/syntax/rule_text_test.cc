#include "core/syntax/rule_text.h"

#include <gmock/gmock.h>

#include "core/syntax/reasons.h"
#include "tests/readers/printing.h"

namespace rulecov {
namespace {

using RuleCases = std::initializer_list<std::pair<std::string, std::string>>;

TEST(Rule, BecomesAPattern) {
  for (const auto& [text, pattern] :
       RuleCases{{"f(X,X):-e(X,_),e(_,c).", "f<$0 $0>: e<$0 $1> e<$2 c>"},
                 {"f(_A) :- (p(_A), true), q(-1,g( 2 ))", "f<$0>: p<$0> q<#-1 g(2)>"},
                 {"f(X):-p(X),\\+q(X),not(r(X)),\\+ (s(X))", "f<$0>: p<$0> !q<$0> !r<$0> !s<$0>"},
                 {"f(X):-e(X,Y),X\\=Y,X\\==a,dif(Y,1),\\+ Y=b",
                  "f<$0>: e<$0 $1> $0!=$1 $0!=a $1!=#1 $1!=b"},
                 {"f(X,Y):-e(X,Z),Z=W,X=Y,c=W", "f<$0 $0>: e<$0 c>"},
                 {"f(X):-p(X),X=a,X=b", "f<a>: p<a> a!=a"},
                 {"f(X):-succ(X,Y),atom(Y)", "f<$0>: succ<$0 $1> atom<$1>"},
                 {"has_car(V0,V1), \\+ roof_closed(V1)", "<>: has_car<$0 $1> !roof_closed<$1>"},
                 {"p(X)", "<>: p<$0>"},
                 {"?- p(X).", "<>: p<$0>"}}) {
    EXPECT_EQ(printing::Show(ParseRule(text)), pattern);
  }
}

TEST(Rule, RefusalsNameTheCause) {
  for (const auto& [text, cause] : RuleCases{{"f(X):-p(X);q(X).", "`p(X);q(X)` is a disjunction"},
                                             {"f(X):-p(X),X>1.", "`X>1` is arithmetic"},
                                             {"f(X):-p(Y),X is Y+1.", "arithmetic"},
                                             {"f(X):-p(X),!.", "a cut"},
                                             {"f(X):-p(X),X.", "a variable"},
                                             {"f(X):-p([X|_]).", "`[X|_]` holds a variable"},
                                             {"f(X):- \\+ (p(X),q(X)).", "cannot be negated"},
                                             {"f(X):- \\+ \\+ p(X).", "cannot be negated"},
                                             {"f(X):-p(X),X=" + std::string(300, 'a'), "too long"},
                                             {"f(X):-true.", "at least one relation"},
                                             {"f(X):-p(X). g(X):-p(X).", "second rule"},
                                             {"f(X):-p(X),", "expected a term"},
                                             {" % nothing", "no rule"},
                                             {std::string(1 << 20, 'a'), "at most"}}) {
    const std::optional<Refusal> refusal = RefusalOf(ParseRule(text).status());
    ASSERT_TRUE(refusal.has_value()) << cause;
    EXPECT_THAT(refusal->cause, testing::HasSubstr(cause));
  }
}

TEST(Rule, GraphConstantsAreVerbatim) {
  EXPECT_EQ(printing::Show(ParseRule("h(X,007):-p(X,'1.0'),q(-3,1.50),r(X,\"A b\"),s(X,a-b)",
                                     RuleDialect::kGraph)),
            "h<$0 007>: p<$0 1.0> q<-3 1.50> r<$0 A b> s<$0 a-b>");
  EXPECT_EQ(printing::Show(ParseRule("h(X,c):-true", RuleDialect::kGraph)), "h<$0 c>:");
}

TEST(Rules, KeepTheirLineAndText) {
  const auto rules = ParseRules(
      "% rules\r\n:- dynamic p/1.\r\nf(X):-  p(X). (p(X), q(X)).\r\n\r\n"
      "g(X) :- % why\r\n\tp(X), /* and */ q('%\t').",
      "rules.pl");
  ASSERT_TRUE(rules.ok()) << rules.status();
  using testing::FieldsAre;
  EXPECT_THAT(rules->origins,
              testing::ElementsAre(FieldsAre(3, "f(X):-  p(X)."), FieldsAre(3, "(p(X), q(X))."),
                                   FieldsAre(5, "g(X) :- p(X), q('%\\t').")));
  EXPECT_EQ(rules->patterns.size(), 3);
}

TEST(Rules, RefuseAFactAndATruncatedFile) {
  EXPECT_THAT(std::string(ParseRules("f(X):-p(X).\nf(X).", "rules.pl").status().message()),
              testing::StartsWith("rules.pl:2: `f(X)` has no body"));
  EXPECT_TRUE(HasReason(ParseRules("f(X):-p(X)", "rules.pl").status(), reason::kSyntaxError));
}

}  // namespace
}  // namespace rulecov
