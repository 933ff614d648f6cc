#include "client/readers/mined_rules.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "core/base/status_macros.h"
#include "core/syntax/characters.h"

namespace rulecov::readers {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

bool IsAmieVariable(std::string_view word) {
  return word.size() > 1 && word.front() == '?' &&
         std::ranges::all_of(word.substr(1), absl::ascii_isalnum);
}

// Makes the atoms of one rule, numbering variables in order of first appearance.
class TripleMaker {
 public:
  explicit TripleMaker(bool (*is_variable)(std::string_view)) : is_variable_(is_variable) {}

  bool IsVariable(std::string_view word) const { return is_variable_(word); }

  Atom Make(std::string_view subject, std::string_view relation, std::string_view object) {
    return {std::string(relation), {TermOf(subject), TermOf(object)}};
  }

 private:
  Term TermOf(std::string_view word) {
    if (!is_variable_(word)) return Value(std::string(word));
    return Variable{ids_.try_emplace(word, static_cast<uint32_t>(ids_.size())).first->second};
  }

  bool (*is_variable_)(std::string_view);
  absl::flat_hash_map<std::string_view, uint32_t> ids_;
};

std::vector<std::string_view> SplitAt(std::string_view text, std::string_view gap) {
  std::vector<std::string_view> words;
  while (!(text = Trimmed(text)).empty()) {
    const size_t size = std::min(text.find(gap), text.size());
    words.push_back(Trimmed(text.substr(0, size)));
    text.remove_prefix(size);
  }
  return words;
}

// A constant may hold commas, so the comma between the arguments is the one beside a variable.
size_t ArgumentComma(std::string_view arguments, const TripleMaker& maker) {
  const size_t first = arguments.find(',');
  const size_t last = arguments.rfind(',');
  if (first == last) return first;
  const std::string_view start = Trimmed(arguments.substr(0, first));
  const std::string_view end = Trimmed(arguments.substr(last + 1));
  if (!maker.IsVariable(end)) return maker.IsVariable(start) ? first : kAbsent;
  if (!maker.IsVariable(start)) return last;
  // In r(X,Washington,D) only X can be a variable; r(X,A,Y) has three arguments.
  const bool starts_in_head = start == "X" || start == "Y";
  if (starts_in_head == (end == "X" || end == "Y") ||
      maker.IsVariable(Trimmed(arguments.substr(first + 1, last - first - 1)))) {
    return kAbsent;
  }
  return starts_in_head ? first : last;
}

// Sets `side` if the atom has `me_myself_i`.
std::optional<Atom> ParseAnyBurlAtom(std::string_view text, TripleMaker& maker, SelfSide& side) {
  const size_t open = text.find('(');
  if (open == 0 || open == kAbsent || !text.ends_with(')')) return std::nullopt;
  const std::string_view arguments = text.substr(open + 1, text.size() - open - 2);
  const size_t comma = ArgumentComma(arguments, maker);
  if (comma == kAbsent) return std::nullopt;
  std::string_view subject = Trimmed(arguments.substr(0, comma));
  std::string_view object = Trimmed(arguments.substr(comma + 1));
  if (subject == kSelfWord) {
    subject = object;
    side = SelfSide::kSubject;
  } else if (object == kSelfWord) {
    object = subject;
    side = SelfSide::kObject;
  }
  if (subject.empty() || object.empty()) return std::nullopt;
  return maker.Make(subject, Trimmed(text.substr(0, open)), object);
}

// The length of a body's first atom. Constants may hold parentheses, balanced or not, so an atom
// ends only where another relation's name follows.
size_t FirstAtomSize(std::string_view body) {
  int64_t depth = 0;
  for (size_t at = 0; at < body.size(); ++at) {
    depth += body[at] == '(';
    if (body[at] != ')') continue;
    --depth;
    const size_t name = body.find_first_not_of(", ", at + 1);
    const size_t after_name = body.find_first_of("(), ", name);
    if (name == at + 1 || after_name == kAbsent || body[after_name] != '(') continue;
    if (depth <= 0 || body[name - 1] == ' ') return at + 1;
  }
  return body.size();
}

bool HoldsAnyBurlRule(std::string_view text) {
  return text.contains(") <=") || text.contains(")<=");
}

bool HoldsAmieRule(std::string_view text) { return text.contains("=> ") && text.contains('?'); }

// Settled by the first line that looks like a rule of any kind.
bool HoldsMinedRules(const TextFile& file) {
  for (const auto [line, number] : Lines(file.text)) {
    if (Trimmed(line).starts_with('%')) continue;
    if (Trimmed(line).starts_with("/*")) return false;
    if (HoldsAnyBurlRule(line) || HoldsAmieRule(line) || line.starts_with("Rule\t")) return true;
    if (line.contains(":-")) return false;
  }
  return false;
}

// AMIE logs around its rules. A line that starts like a rule is never taken for the log.
bool IsAmieLog(std::string_view line) {
  const size_t after_number = line.find_first_not_of("0123456789");
  const bool starts_with_count =
      after_number != 0 && (after_number == kAbsent || line[after_number] == '\t');
  // In a table without tabs, the figures would become part of a rule's last constant.
  if (line.starts_with("Rule,") || line.starts_with("Rule;")) return false;
  return !starts_with_count && !line.starts_with('?') && !line.contains(" ?") &&
         !line.contains("(?") && !line.contains(":-");
}

absl::Status AddMinedRule(const TextFile& file, std::string_view line, uint64_t number,
                          GraphRules& rules) {
  const std::vector<std::string_view> cells = SplitAt(line, "\t");
  const auto holds_rule = [](auto cell) { return HoldsAnyBurlRule(cell) || HoldsAmieRule(cell); };
  // A tab inside a rule must not turn part of it into a figure.
  const auto is_figure = [](auto cell) { return cell.find_first_of("( ") == kAbsent; };
  if (std::ranges::count_if(cells, holds_rule) == 1 &&
      std::ranges::count_if(cells, is_figure) + 1 == std::ssize(cells)) {
    const std::string_view cell = *std::ranges::find_if(cells, holds_rule);
    if (auto rule = HoldsAnyBurlRule(cell) ? ParseAnyBurlRule(cell) : ParseAmieRule(cell)) {
      rules.patterns.push_back(std::move(rule->pattern));
      rules.self_sides.push_back(rule->self_sides);
      rules.origins.push_back({number});
      syntax::AppendEscapingControls(cell, rules.origins.back().text);
      return absl::OkStatus();
    }
  }
  return RefuseLine(file, number,
                    syntax::Excerpt(line) +
                        " is not one rule such as `h(X,Y) <= b(X,A), c(A,Y)` or "
                        "`?a  b  ?b   => ?a  h  ?b`, with tabs between it and any figures");
}

}  // namespace

bool IsAnyBurlVariable(std::string_view word) {
  return word.size() == 1 && absl::ascii_isupper(word.front());
}

std::optional<MinedRule> ParseAnyBurlRule(std::string_view text) {
  const size_t arrow = std::min(text.find(") <="), text.find(")<="));
  if (arrow == kAbsent) return std::nullopt;
  const std::string_view head = text.substr(0, arrow + 1);
  const bool from_amie = head.contains("(?a,") || head.contains("(?b,") || head.ends_with("?a)") ||
                         head.ends_with("?b)");
  TripleMaker maker(from_amie ? IsAmieVariable : IsAnyBurlVariable);
  SelfSides sides;
  std::optional<Atom> atom = ParseAnyBurlAtom(head, maker, sides.head);
  // A space in the head's name means figures that no tab parts from the rule.
  if (!atom || (syntax::IsDigit(head.front()) && atom->relation.find_first_of(" ,;") != kAbsent)) {
    return std::nullopt;
  }
  Pattern pattern{*std::move(atom)};
  std::string_view body = Trimmed(text.substr(text.find("<=", arrow) + 2));
  if (body.ends_with(").")) body.remove_suffix(1);
  while (!body.empty()) {
    const size_t size = FirstAtomSize(body);
    atom = ParseAnyBurlAtom(body.substr(0, size), maker, sides.body);
    if (!atom) return std::nullopt;
    pattern.body.push_back(*std::move(atom));
    body.remove_prefix(std::min(body.find_first_not_of(", ", size), body.size()));
  }
  return MinedRule{std::move(pattern), sides};
}

std::optional<MinedRule> ParseAmieRule(std::string_view text) {
  const size_t arrow = text.find("=> ");
  if (arrow == kAbsent) return std::nullopt;
  // Where two spaces part the words, a constant may hold single ones.
  const std::string_view head_text = text.substr(arrow + 2);
  const std::string_view gap = SplitAt(head_text, "  ").size() == 3 ? "  " : " ";
  const std::vector<std::string_view> head = SplitAt(head_text, gap);
  const std::vector<std::string_view> body = SplitAt(text.substr(0, arrow), gap);
  if (head.size() != 3 || body.size() % 3 != 0) return std::nullopt;
  // A spreadsheet's quotes or separators must not turn a variable into a constant.
  const auto is_spoilt = [](std::string_view word) {
    return (word.starts_with('?') && !IsAmieVariable(word)) || word.starts_with("\"?");
  };
  if (std::ranges::any_of(head, is_spoilt) || std::ranges::any_of(body, is_spoilt)) {
    return std::nullopt;
  }
  TripleMaker maker(IsAmieVariable);
  Pattern pattern{maker.Make(head[0], head[1], head[2])};
  for (size_t word = 0; word < body.size(); word += 3) {
    pattern.body.push_back(maker.Make(body[word], body[word + 1], body[word + 2]));
  }
  return MinedRule{std::move(pattern)};
}

absl::StatusOr<GraphRules> ParseGraphRules(const TextFile& file) {
  if (!HoldsMinedRules(file)) {
    RULECOV_ASSIGN_OR_RETURN(RuleList rules, ParseRules(file.text, file.name, RuleDialect::kGraph));
    std::vector<SelfSides> no_sides(rules.patterns.size());
    return GraphRules{std::move(rules.patterns), std::move(rules.origins), std::move(no_sides)};
  }
  RULECOV_RETURN_IF_ERROR(CheckUtf8(file));
  const bool has_log = file.text.contains("Starting the mining phase") ||
                       file.text.contains("=> ") || file.text.contains("Rule\t");
  GraphRules rules;
  for (const auto [text, number] : Lines(file.text)) {
    const std::string_view line = Trimmed(text);
    const bool is_comment = line.starts_with('#') || line.starts_with('%');
    if (is_comment || (has_log && IsAmieLog(line) && !HoldsAnyBurlRule(line))) continue;
    RULECOV_RETURN_IF_ERROR(AddMinedRule(file, line, number, rules));
  }
  return rules;
}

}  // namespace rulecov::readers
