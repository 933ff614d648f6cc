#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/rule/pattern.h"

// Prints what a reader made, for comparison with a literal. Integers get a #, and variables a $.
namespace rulecov::printing {

inline std::string Show(ValueView value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return "#" + std::to_string(*number);
  if (const auto* number = std::get_if<uint64_t>(&value)) return "#" + std::to_string(*number);
  return std::string(std::get<std::string_view>(value));
}

inline std::string Show(const Rows& rows, const ValueTable& values) {
  std::string text;
  for (size_t row = 0; row < rows.count; ++row) {
    text += "<";
    for (const auto& column : rows.columns) {
      text += (&column == rows.columns.data() ? "" : " ") + Show(values[column.at(row)]);
    }
    text += ">";
  }
  return text;
}

// "e/2<a b><b #1> f/1+<a>-<b>", or the error's message.
inline std::string Show(const absl::Status& status, const DataSource& data) {
  if (!status.ok()) return std::string(status.message());
  std::string text;
  for (const auto& [signature, rows] : data.relations) {
    text += " " + signature.ToString() + Show(rows, data.values);
  }
  for (const auto& [signature, set] : data.examples) {
    text += " " + signature.ToString() + "+" + Show(set.positives, data.values) + "-" +
            Show(set.negatives, data.values);
  }
  return text.erase(0, 1);
}

inline std::string ShowTerm(const Term& term) {
  const auto* variable = std::get_if<Variable>(&term);
  return variable ? "$" + std::to_string(variable->id) : Show(ViewOf(std::get<Value>(term)));
}

inline std::string ShowAtom(const Atom& atom) {
  std::string text = (atom.negated ? "!" : "") + atom.relation + "<";
  for (const Term& term : atom.terms) {
    text += (&term == atom.terms.data() ? "" : " ") + ShowTerm(term);
  }
  return text + ">";
}

// "f<$0>: p<$0 $1> !q<$1> $0!=a", or the error's message.
inline std::string Show(const absl::StatusOr<Pattern>& pattern) {
  if (!pattern.ok()) return std::string(pattern.status().message());
  std::string text = ShowAtom(pattern->head) + ":";
  for (const Atom& atom : pattern->body) text += " " + ShowAtom(atom);
  for (const auto& [left, right] : pattern->inequalities) {
    text += " " + ShowTerm(left) + "!=" + ShowTerm(right);
  }
  return text;
}

}  // namespace rulecov::printing
