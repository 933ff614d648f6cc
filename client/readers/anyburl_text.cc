#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/readers/graph_files.h"
#include "client/readers/mined_rules.h"
#include "client/readers/pyclause_shapes.h"
#include "core/base/refusal.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

constexpr Reason kNotAnyBurl{"NOT_ANYBURL"};
constexpr std::string_view kJoinLetters = "ABCDEFGHIJKLMNOPQRSTUVWZ";

bool IsReflexive(const Atom& atom) { return atom.terms[0] == atom.terms[1]; }

// AnyBURL reads a body as a path that starts at the head's first variable.
std::vector<Atom> InPathOrder(const Pattern& pattern) {
  const std::vector<Term>& head = pattern.head.terms;
  Term reached = std::holds_alternative<Variable>(head[0]) ? head[0] : head[1];
  std::vector<Atom> body = pattern.body;
  for (auto next = body.begin(); next != body.end(); ++next) {
    const auto linked = std::find_if(next, body.end(), [&](const Atom& atom) {
      return atom.terms[0] == reached || atom.terms[1] == reached;
    });
    if (linked != body.end()) std::rotate(next, linked, linked + 1);
    reached = next->terms[next->terms[0] == reached ? 1 : 0];
  }
  return body;
}

// Spells atoms, and rewrites their terms to what reading that spelling should give.
class AtomSpeller {
 public:
  readers::SpelledAtom SpellHead(Atom& atom, SelfSide side) {
    return Spell(atom, side, side == SelfSide::kSubject ? 'Y' : 'X', 'Y');
  }
  readers::SpelledAtom SpellBodyAtom(Atom& atom, SelfSide side) { return Spell(atom, side, 0, 0); }

 private:
  // A new variable gets the letter of its place or, if that is 0, the next of the path.
  readers::SpelledAtom Spell(Atom& atom, SelfSide side, char subject_letter, char object_letter) {
    const bool reflexive = IsReflexive(atom);
    readers::SpelledAtom spelled{atom.relation, Spell(atom.terms[0], subject_letter),
                                 Spell(atom.terms[1], object_letter)};
    if (reflexive)
      (side == SelfSide::kSubject ? spelled.subject : spelled.object) = readers::kSelfWord;
    return spelled;
  }

  std::string Spell(Term& term, char head_letter) {
    if (auto* variable = std::get_if<Variable>(&term)) {
      const auto [entry, added] = ids_.try_emplace(variable->id, letters_.size());
      if (added) letters_ += head_letter != 0 ? head_letter : NextJoinLetter();
      variable->id = entry->second;
      return letters_.substr(variable->id, 1);
    }
    auto& value = std::get<Value>(term);
    if (const auto* number = std::get_if<int64_t>(&value)) value = std::to_string(*number);
    if (const auto* number = std::get_if<uint64_t>(&value)) value = std::to_string(*number);
    return std::get<std::string>(value);
  }

  // A letter used twice does not read back, and so is refused.
  char NextJoinLetter() { return kJoinLetters[joins_++ % kJoinLetters.size()]; }

  std::map<uint32_t, uint32_t> ids_;
  std::string letters_;  // By new id.
  size_t joins_ = 0;
};

// Has no text if PyClause would reject or misread it.
absl::StatusOr<std::optional<std::string>> SpellRule(const Pattern& pattern, SelfSides sides) {
  Pattern renamed{pattern.head, InPathOrder(pattern)};
  AtomSpeller speller;
  const readers::SpelledAtom head = speller.SpellHead(renamed.head, sides.head);
  std::vector<readers::SpelledAtom> body;
  std::string text = head.Text() + " <= ";
  for (Atom& atom : renamed.body) {
    if (!body.empty()) text += ", ";
    text += body.emplace_back(speller.SpellBodyAtom(atom, sides.body)).Text();
  }
  const std::optional<readers::MinedRule> read = readers::ParseAnyBurlRule(text);
  if (text.find_first_of("\t\r\n") != std::string::npos || !read || read->pattern != renamed) {
    return Refuse(kNotAnyBurl,
                  "the rule would read differently in AnyBURL's syntax, where variables are single "
                  "capitals and constants have no quotes");
  }
  if (!readers::SuitsPyClause(head, body)) return std::nullopt;
  return text;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> AnyBurlTexts(const Pattern& pattern, SelfSides sides) {
  const auto is_triple = [](const Atom& atom) { return atom.terms.size() == 2 && !atom.negated; };
  if (!pattern.inequalities.empty() || !is_triple(pattern.head) ||
      !std::ranges::all_of(pattern.body, is_triple)) {
    return Refuse(kNotAnyBurl,
                  "AnyBURL's syntax has only binary atoms, without negation or inequality");
  }
  // PyClause reads h(X,X) too, but never sets whether such a rule answers the query for the object.
  const bool for_both_queries = IsReflexive(pattern.head) && sides.head == SelfSide::kNone;
  std::vector<std::string> texts;
  for (const SelfSide side : for_both_queries ? std::vector{SelfSide::kObject, SelfSide::kSubject}
                                              : std::vector{sides.head}) {
    RULECOV_ASSIGN_OR_RETURN(auto text, SpellRule(pattern, {side, sides.body}));
    if (!text) return std::vector<std::string>();
    texts.push_back(*std::move(text));
  }
  return texts;
}

}  // namespace rulecov
