#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "client/readers/graph_files.h"
#include "client/readers/mined_rules.h"
#include "core/base/refusal.h"

namespace rulecov {
namespace {

constexpr Reason kNotAnyBurl{"NOT_ANYBURL"};
constexpr std::string_view kJoinLetters = "ABCDEFGHIJKLMNOPQRSTUVWZ";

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
  std::string Spell(Atom& atom, bool is_head) {
    const bool reflexive = atom.terms[0] == atom.terms[1];
    const std::string subject = Spell(atom.terms[0], is_head ? 'X' : 0);
    const std::string object = Spell(atom.terms[1], is_head ? 'Y' : 0);
    return atom.relation + "(" + subject + "," + (reflexive ? "me_myself_i" : object) + ")";
  }

 private:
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

}  // namespace

absl::StatusOr<std::string> AnyBurlText(const Pattern& pattern) {
  const auto is_triple = [](const Atom& atom) { return atom.terms.size() == 2 && !atom.negated; };
  if (!pattern.inequalities.empty() || !is_triple(pattern.head) ||
      !std::ranges::all_of(pattern.body, is_triple)) {
    return Refuse(kNotAnyBurl,
                  "AnyBURL's syntax has only binary atoms, without negation or inequality");
  }
  Pattern spelled{pattern.head, InPathOrder(pattern)};
  AtomSpeller speller;
  std::string text = speller.Spell(spelled.head, /*is_head=*/true) + " <=";
  for (Atom& atom : spelled.body) {
    text += (&atom == spelled.body.data() ? " " : ", ") + speller.Spell(atom, /*is_head=*/false);
  }
  if (text.find_first_of("\t\r\n") != std::string::npos ||
      readers::ParseAnyBurlRule(text) != spelled) {
    return Refuse(kNotAnyBurl,
                  "the rule would read differently in AnyBURL's syntax, where variables are single "
                  "capitals and constants have no quotes");
  }
  return text;
}

}  // namespace rulecov
