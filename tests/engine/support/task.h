#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/rule/pattern.h"
#include "core/store/checked_batch.h"

namespace rulecov::testing {

using Tuple = std::vector<Value>;

struct TaskExamples {
  std::vector<Tuple> positives;
  std::vector<Tuple> negatives;
};

// Facts, examples and rules as plain values, which the oracle reads as they are.
struct Task {
  std::map<Signature, std::vector<Tuple>> facts;
  std::map<Signature, TaskExamples> examples;
  std::vector<Pattern> rules;
};

DataSource SourceOf(const Task& task);

// These abort on a refusal.
std::shared_ptr<const Dataset> DatasetOf(const Task& task);
std::shared_ptr<const CheckedBatch> BatchOf(const Task& task);
std::shared_ptr<const CheckedBatch> BatchOf(const Task& task,
                                            std::shared_ptr<const Dataset> dataset);
Task ParseTask(const std::string& facts, const std::string& examples, const std::string& rules);

std::string ToString(const Pattern& rule);

}  // namespace rulecov::testing
