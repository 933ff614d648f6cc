#include "tests/engine/support/task.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/syntax/fact_text.h"
#include "core/syntax/rule_text.h"

namespace rulecov::testing {
namespace {

Rows RowsOf(const std::vector<Tuple>& tuples, ValueTable& values) {
  Rows rows;
  for (const Tuple& tuple : tuples) {
    std::vector<ValueId> ids;
    ids.reserve(tuple.size());
    for (const Value& value : tuple) ids.push_back(values.Intern(ViewOf(value)));
    rows.Append(ids);
  }
  return rows;
}

std::vector<Tuple> TuplesOf(const Rows& rows, const ValueTable& values) {
  std::vector<Tuple> tuples(rows.count);
  for (const auto& column : rows.columns) {
    for (size_t row = 0; row < rows.count; ++row)
      tuples[row].push_back(CopyOf(values[column[row]]));
  }
  return tuples;
}

void AppendTerm(std::string* text, const Term& term) {
  if (const auto* variable = std::get_if<Variable>(&term)) {
    absl::StrAppend(text, "V", variable->id);
    return;
  }
  const auto& value = std::get<Value>(term);
  const char* quote = std::holds_alternative<std::string>(value) ? "'" : "";
  std::visit([&](const auto& plain) { absl::StrAppend(text, quote, plain, quote); }, value);
}

void AppendAtom(std::string* text, const Atom& atom) {
  absl::StrAppend(text, atom.negated ? "\\+ " : "", atom.relation, "(",
                  absl::StrJoin(atom.terms, ",", AppendTerm), ")");
}

}  // namespace

DataSource SourceOf(const Task& task) {
  DataSource source;
  for (const auto& [signature, facts] : task.facts) {
    source.relations[signature] = RowsOf(facts, source.values);
  }
  for (const auto& [signature, examples] : task.examples) {
    source.examples[signature] = {RowsOf(examples.positives, source.values),
                                  RowsOf(examples.negatives, source.values)};
  }
  return source;
}

std::shared_ptr<const Dataset> DatasetOf(const Task& task) {
  return Dataset::Build(SourceOf(task)).value();
}

std::shared_ptr<const CheckedBatch> BatchOf(const Task& task) {
  return BatchOf(task, DatasetOf(task));
}

std::shared_ptr<const CheckedBatch> BatchOf(const Task& task,
                                            std::shared_ptr<const Dataset> dataset) {
  return CheckedBatch::Check(Flatten(task.rules).value(), std::move(dataset)).value();
}

Task ParseTask(const std::string& facts, const std::string& examples, const std::string& rules) {
  DataSource source;
  absl::Status status = ParseFacts(facts, "facts", source);
  status.Update(ParseExamples(examples, "examples", source));
  Task task{.rules = (status.ok() ? ParseRules(rules, "rules") : status).value().patterns};
  for (const auto& [signature, rows] : source.relations) {
    task.facts[signature] = TuplesOf(rows, source.values);
  }
  for (const auto& [signature, rows] : source.examples) {
    task.examples[signature] = {TuplesOf(rows.positives, source.values),
                                TuplesOf(rows.negatives, source.values)};
  }
  return task;
}

std::string ToString(const Pattern& rule) {
  std::string text;
  AppendAtom(&text, rule.head);
  absl::StrAppend(&text, " :- ", absl::StrJoin(rule.body, ", ", AppendAtom));
  for (const Inequality& inequality : rule.inequalities) {
    absl::StrAppend(&text, ", ",
                    absl::StrJoin({inequality.left, inequality.right}, " \\= ", AppendTerm));
  }
  return text;
}

}  // namespace rulecov::testing
