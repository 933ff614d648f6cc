#include "core/syntax/fact_text.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "core/syntax/reasons.h"
#include "tests/readers/printing.h"

namespace rulecov {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string>>;
using testing::HasSubstr;
using testing::StartsWith;

std::string Facts(const std::string& text) {
  DataSource data;
  return printing::Show(ParseFacts(text, "bk.pl", data), data);
}

std::string Examples(const std::string& text) {
  DataSource data;
  return printing::Show(ParseExamples(text, "exs.pl", data), data);
}

// The values are those that SWI-Prolog 9 reads.
void ExpectValues(Cases cases) {
  for (const auto& [term, value] : cases) {
    EXPECT_EQ(Facts("p(" + term + ")."), "p/1<" + value + ">") << term;
  }
}

TEST(Values, Integers) {
  ExpectValues({{"007", "#7"},
                {"-3", "#-3"},
                {"-0", "#0"},
                {"1_000", "#1000"},
                {"1 000", "#1000"},
                {"1_\n 000", "#1000"},
                {"0x1F", "#31"},
                {"0b101", "#5"},
                {"0o17", "#15"},
                {"36'Z", "#35"},
                {"0'a", "#97"},
                {"0'''", "#39"},
                {"0' ", "#32"},
                {"0'\\n", "#10"},
                {"0'é", "#233"},
                {"0'%", "#37"},
                {"- 1", "-(1)"},
                {"+1", "+(1)"},
                {"-9223372036854775808", "#-9223372036854775808"},
                {"-9223372036854775809", "-9223372036854775809"},
                {"18446744073709551615", "#18446744073709551615"},
                {"018446744073709551616", "18446744073709551616"},
                {"0x10000000000000000", "18446744073709551616"}});
}

TEST(Values, Floats) {
  ExpectValues({{"1.50", "1.5"},
                {"1e10", "10000000000.0"},
                {"1.0E15", "1.0e+15"},
                {"0.0001", "0.0001"},
                {"0.00001", "1.0e-5"},
                {"1e-400", "0.0"},
                {"-0.0", "-0.0"},
                {"1e23", "1.0e+23"},
                {"123456789012345678.0", "1.2345678901234568e+17"},
                {"-1.0Inf", "-1.0Inf"},
                {"1.5NaN", "1.5NaN"}});
}

TEST(Values, AtomsAreTheirBareText) {
  ExpectValues({{"'b'", "b"},
                {"'New York'", "New York"},
                {"'it''s'", "it's"},
                {"'1'", "1"},
                {"'\\x41\\\\101\\\\u00e9\\s'", "AAé "},
                {"'a\\c  b'", "ab"},
                {"'a\\\r\nb'", "ab"},
                {"été", "été"},
                {"日本", "日本"},
                {"'% /* '", "% /* "},
                {"''", ""},
                {"'{}'", "{}"},
                {"'a-b'", "a-b"},
                {"'1.50'", "1.50"},
                {"'g( 2 )'", "g( 2 )"},
                {"+", "+"},
                {"'Paris_(Texas)'", "Paris_(Texas)"},
                {"dynamic", "dynamic"}});
}

TEST(Values, AtomsThatSpellAnotherTermKeepTheirQuotes) {
  ExpectValues({{"'1.0'", "'1.0'"},
                {"'g(2)'", "'g(2)'"},
                {"'[]'", "'[]'"},
                {"'\"s\"'", "'\"s\"'"},
                {"'''1.0'''", "'\\'1.0\\''"},
                {"'''a'''", "'a'"},
                {"'18446744073709551616'", "'18446744073709551616'"}});
}

TEST(Values, CompoundTerms) {
  ExpectValues({{"g( 2 , 'b', 'C' )", "g(2,b,'C')"},
                {"a-b", "-(a,b)"},
                {"-(a,b)", "-(a,b)"},
                {"1-2-3", "-(-(1,2),3)"},
                {"2^3^4", "^(2,^(3,4))"},
                {"1+2*3", "+(1,*(2,3))"},
                {"a -1", "-(a,1)"},
                {"a - -1", "-(a,-1)"},
                {"- - a", "-(-(a))"},
                {"- = a", "=(-,a)"},
                {"(1,2)", "','(1,2)"},
                {"a:-b", ":-(a,b)"},
                {"[ ]", "[]"},
                {"[a|[b]]", "[a,b]"},
                {"'[|]'(a,[])", "[a]"},
                {"[a|'[]']", "[a|'[]']"},
                {"{a,b}", "{}(','(a,b))"},
                {"\"a\"\"b\"", "\"a\\\"b\""},
                {"g(1.50,'1')", "g(1.5,'1')"}});
}

// Quoting any symbol gives an atom, whose own symbol no other term may share.
TEST(Values, DifferentTermsNeverShareASymbol) {
  const std::vector<std::string> parts = {"a", "1.0", "g(", ")", "[", "]",
                                          "'", "\"",  "\\", ",", "-"};
  std::mt19937 random(1);
  std::map<std::string, std::string> term_of;
  for (int round = 0; round < 20000; ++round) {
    std::string text, atom = "'";
    for (size_t count = 1 + random() % 5; count > 0; --count)
      text += parts[random() % parts.size()];
    for (const char c : text)
      atom += c == '\'' || c == '\\' ? std::string{'\\', c} : std::string{c};
    const std::string symbol = Facts("p(" + atom + "').");
    ASSERT_THAT(symbol, StartsWith("p/1<"));
    ASSERT_EQ(term_of.try_emplace(symbol, text).first->second, text);
    const bool spells_an_atom = text.find_first_not_of('a') == std::string::npos ||
                                text.find_first_not_of("\\-") == std::string::npos;
    if (!spells_an_atom) {
      ASSERT_NE(Facts("p(" + text + ")."), symbol) << text;
    }
  }
}

TEST(Facts, LayoutDoesNotMatter) {
  for (const char* text : {"p(a).\np(b).\n", "p(a). p(b).", "\xEF\xBB\xBFp(a).\r\np(b).\r\n",
                           "% c\rp(a).\rp(b).", "p(\n a % c\n).%c\n/* p(c). /* nested */ */ p(b).",
                           "% caf\xE9\np(a).\xC2\xA0p(b).", "p(a).\np(b).\nend_of_file.\n"}) {
    EXPECT_EQ(Facts(text), "p/1<a><b>") << text;
  }
  EXPECT_EQ(Facts("p(a). p(b,c). rain."), "p/1<a> p/2<b c> rain/0<>");
}

TEST(Facts, DirectivesDeclareOrAreHarmless) {
  EXPECT_EQ(Facts(":- dynamic p/1, q/2.\n:- discontiguous([r/0]).\n:-style_check(-discontiguous).\n"
                  ":- module(m, [p/1]), use_module(library(lists)).\np(a)."),
            "p/1<a> q/2 r/0");
}

TEST(Facts, RefusalsNameTheLineAndCause) {
  for (const auto& [text, cause] :
       Cases{{"p(X):-q(X).", "is a rule"},
             {"p(_).", "holds a variable"},
             {"p([a,É]).", "holds a variable"},
             {"p(a), p(b).", "is a conjunction"},
             {"m:p(a).", "module"},
             {"7.", "is a value"},
             {":- include(more).", "loads another file"},
             {":- [more].", "loads another file"},
             {":- op(700, xfx, in).", "could change"},
             {":- set_prolog_flag(double_quotes, atom).", "could change"},
             {":- dynamic p.", "name/arity"},
             {"end_of_file.\np(b).", "hides the rest"},
             {"p(a)\np(b).", "expected a full stop"},
             {"p(a)", "expected a full stop"},
             {"p(a).p(b).", "a space after the full stop"},
             {"p(a,).", "expected a term"},
             {"P(a).", "lower case"},
             {"p(a=b=c).", "syntax error"},
             {"p('a).\n\n", "never closed"},
             {"/* p(a).\n\n", "never closed"},
             {"p('C:\\data').", "unknown escape"},
             {"p(1e400).", "too large"},
             {"p(‘a’).", "single quotes"},
             {"p('caf\xE9').", "UTF-8"},
             {"p(\x1B).", "`\\x1B\\`"}}) {
    EXPECT_THAT(Facts("q(a).\r\n\r\n" + text), AllOf(StartsWith("bk.pl:3: "), HasSubstr(cause)));
  }
}

TEST(Facts, NestingIsLimitedButListsAreNot) {
  std::string chain = "p(a", list = "p([a";
  for (int i = 0; i < 100000; ++i) {
    chain += "-a";
    list += ",a";
  }
  for (const std::string& text : {chain + ").", "p" + std::string(100000, '(')}) {
    DataSource data;
    EXPECT_TRUE(HasReason(ParseFacts(text, "bk.pl", data), reason::kTextLimit));
  }
  EXPECT_THAT(Facts(list + "])."), StartsWith("p/1<[a,a"));
  EXPECT_THAT(Facts("p(" + std::string(990, '[') + std::string(990, ']') + ")."),
              StartsWith("p/1"));
}

TEST(Examples, AreListsKeyedByHead) {
  EXPECT_EQ(Examples(":- discontiguous pos/1.\npos(f(a)). neg(g(1,b)). pos(f(a)). neg(f(z))."),
            "f/1+<a><a>-<z> g/2+-<#1 b>");
  for (const char* text :
       {"f(a).", "pos(f(X)).", "pos(1).", "pos(ok).", "pos(f(a),0.5).", "pos(f(a)):-p."}) {
    EXPECT_THAT(Examples(text), StartsWith("exs.pl:1: `"));
  }
}

}  // namespace
}  // namespace rulecov
