#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "absl/strings/str_join.h"
#include "client/readers/graph_files.h"
#include "client/readers/mined_rules.h"
#include "core/base/refusal.h"

namespace rulecov {
namespace {

constexpr char kLeftOut[] = "";

// The lines that are written for the one rule of `text`, or the reason of its refusal.
std::string Respelled(const std::string& text) {
  const GraphRules rules = readers::ParseGraphRules({"r.txt", text}).value();
  const auto texts = AnyBurlTexts(rules.patterns.at(0), rules.self_sides.at(0));
  return texts.ok() ? absl::StrJoin(*texts, "\n") : RefusalOf(texts.status())->reason;
}

// A rule whose body is a path from X through this many variables to `end`.
std::string LongPath(const std::string& head, int joins, const std::string& end) {
  std::string text = head + " :- p(X,";
  for (int join = 0; join < joins; ++join) text += std::format("V{0}), p(V{0},", join);
  return text + end + ").";
}

TEST(AnyBurlText, AnyBurlsShapesKeepTheirText) {
  for (const char* text : {"h(X,Y) <= p(Y,X)", "h(X,Y) <= p(A,X), q(A,B), r(Y,B)",
                           "h(X,c) <= ", "h(c,Y) <= ", "h(X,c) <= p(c,X)",
                           "h(X,c) <= p(A,X), q(A,B)", "h(c,Y) <= p(Y,A), q(d,A)"}) {
    EXPECT_EQ(Respelled(text), text);
  }
}

TEST(AnyBurlText, TheSelfWordStaysOnItsSide) {
  for (const char* head : {"h(X,me_myself_i)", "h(me_myself_i,Y)", "h(X,c)", "h(c,Y)"}) {
    const char variable = std::string_view(head).contains('X') ? 'X' : 'Y';
    for (const char* other : {"me_myself_i", "A", "d"}) {
      for (const std::string& text :
           {std::format("{} <= p({},{})", head, variable, other),
            std::format("{} <= p({},{})", head, other, variable), std::format("{} <= ", head)}) {
        EXPECT_EQ(Respelled(text), text);
      }
    }
  }
  EXPECT_EQ(Respelled("h(me_myself_i,X) <= p(B,X)"), "h(me_myself_i,Y) <= p(A,Y)");
  EXPECT_EQ(Respelled("h(X,c) <= q(me_myself_i,B), p(X,B)"), "h(X,c) <= p(X,A), q(me_myself_i,A)");
}

TEST(AnyBurlText, ARepeatedHeadVariableAnswersBothQueries) {
  for (const char* text : {"h(X,X) <= p(c,X)", "h(V,V) :- p(c,V).", "c  p  ?a   => ?a  h  ?a"}) {
    EXPECT_EQ(Respelled(text), "h(X,me_myself_i) <= p(c,X)\nh(me_myself_i,Y) <= p(c,Y)");
  }
  EXPECT_EQ(Respelled("h(X,X) <="), "h(X,me_myself_i) <= \nh(me_myself_i,Y) <= ");
  EXPECT_EQ(Respelled("h(X,X) <= p(X,X)"),
            "h(X,me_myself_i) <= p(X,me_myself_i)\nh(me_myself_i,Y) <= p(Y,me_myself_i)");
}

TEST(AnyBurlText, OtherRulesGetAnyBurlsLettersAndOrder) {
  EXPECT_EQ(Respelled("?e  q  ?b  ?e  p  ?a   => ?a  h  ?b"), "h(X,Y) <= p(A,X), q(A,Y)");
  EXPECT_EQ(Respelled("h(c,V) :- q(W,d), p(W,V)."), "h(c,Y) <= p(A,Y), q(A,d)");
}

TEST(AnyBurlText, OtherShapesAreLeftOut) {
  for (const char* text : {"h(X,Y) <= p(X,Y), q(X,Y)",
                           "h(X,Y) <= ",
                           "h(X,Y) <= p(X,A)",
                           "h(X,Y) <= p(X,A), q(B,Y)",
                           "h(X,Y) <= p(X,c), q(c,Y)",
                           "h(X,Y) <= p(X,Y), q(Y,A)",
                           "h(X,Y) <= p(X,A), q(A,A), r(A,Y)",
                           "h(X,Y) <= p(X,A), q(A,X), r(X,Y)",
                           "h(X,c) <= p(X,A), q(A,X)",
                           "h(X,c) <= p(X,A), q(X,B)",
                           "h(X,c) <= p(X,d), q(X,e)",
                           "h(X,c) <= p(X,d), q(d,A)",
                           "h(X,c) <= p(X,A), q(A,B), r(B,A)",
                           "h(X,c) <= p(A,B)",
                           "h(X,c) <= p(d,e)",
                           "h(c,d) <= p(c,A)",
                           "h(c,c) <= ",
                           "h(X,X) <= p(X,A), q(A,B)",
                           "h(X,me_myself_i) <= p(X,A), q(A,c)",
                           "h(me_myself_i,Y) <= p(A,B)"}) {
    EXPECT_EQ(Respelled(text), kLeftOut) << text;
  }
}

TEST(AnyBurlText, APathEndsWherePyClauseRunsOutOfLetters) {
  EXPECT_THAT(Respelled(LongPath("h(X,Y)", 23, "Y")), testing::EndsWith("p(V,W), p(W,Y)"));
  EXPECT_THAT(Respelled(LongPath("h(X,c)", 22, "_")), testing::EndsWith("p(V,W)"));
  EXPECT_EQ(Respelled(LongPath("h(X,Y)", 24, "Y")), kLeftOut);
  EXPECT_EQ(Respelled(LongPath("h(X,c)", 23, "_")), kLeftOut);
  EXPECT_EQ(Respelled(LongPath("h(X,Y)", 25, "Y")), "NOT_ANYBURL");
}

TEST(AnyBurlText, NamesThatPyClauseMisreadsAreLeftOut) {
  for (const char* text :
       {"h(X,DE) <= p(X,A)", "h(X,c) <= p(ABC,X)", "h(X,c) <= p(X,Paris, Texas)",
        "h(X,Washington,D) <= ", "h(X,'ab,') :- p(X,_).", "h(X,c) :- p(X,'a <= b').",
        "h(X,not_me_myself_i) <= p(X,A)", "h(X,Y) <= me_myself_is(X,Y)",
        "h(me_myself_i,Y) <= p(York,Y)", "h(X,me_myself_i) <= p(Xi,X)", "h(X,X) <= p(York,X)"}) {
    EXPECT_EQ(Respelled(text), kLeftOut) << text;
  }
  for (const char* text :
       {"h(X,ED) <= p(X,A)", "h(X,Paris, Texas) <= p(X,Washington,DC)", "h(a,_(b),Y) <= p(a,b,Y)",
        "h(X,me_myself_i) <= p(York,X)", "h(me_myself_i,Y) <= p(Y,York)", "h(c,Y) <= p(York,Y)"}) {
    EXPECT_EQ(Respelled(text), text);
  }
}

TEST(AnyBurlText, WhatTheSyntaxCannotSayIsRefused) {
  for (const char* text :
       {"h(X,Y):-p(X,Y),X\\=Y.", "h(X,Y):-p(X,Y),\\+q(X,Y).", "h(X):-p(X,_).", "h(X,'A'):-p(X,_).",
        "h(X,me_myself_i):-p(X,_).", "h(X,Y):-p(X,Y),q(X,Y),r(X,'A')."}) {
    EXPECT_EQ(Respelled(text), "NOT_ANYBURL") << text;
  }
}

}  // namespace
}  // namespace rulecov
