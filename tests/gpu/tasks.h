#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "core/backend/backend.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/task.h"

namespace rulecov::gpu {

// `f(A,B) :- h(A,X), h(B,X)` and a query, over `hubs` hubs that each have `spokes` neighbours of
// their own. Hubs 0 and 1 also share one, which comes last. The last rule is easy.
inline testing::Task HubTask(int64_t hubs, int64_t spokes) {
  testing::Task task;
  std::vector<testing::Tuple>& links = task.facts[{"h", 2}];
  for (int64_t spoke = 0; spoke < hubs * spokes; ++spoke) links.push_back({spoke % hubs, spoke});
  testing::TaskExamples& examples = task.examples[{"f", 2}];
  for (int64_t hub = 0; hub < hubs; ++hub) {
    if (hub < 2) links.push_back({hub, hubs * spokes});
    (hub % 2 == 0 ? examples.positives : examples.negatives).push_back({hub, (hub + 1) % hubs});
  }
  const Term a = Variable{0};
  const Term b = Variable{1};
  const Term x = Variable{2};
  task.rules = {{{"f", {a, b}}, {{"h", {a, x}}, {"h", {b, x}}}},
                {{"", {}}, {{"h", {a, x}}, {"h", {b, x}}}, {{a, b}}},
                {{"f", {a, b}}, {{"h", {a, b}}}}};
  return task;
}

// Passes a back end's jobs on, and counts the rules that it says were answered in each place.
class Watched final : public Backend {
 public:
  explicit Watched(Backend& backend) : backend_(backend) {}

  std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                  const ScoreOptions& options) override {
    return std::make_unique<Job>(backend_.Start(std::move(batch), options), answered);
  }
  void Forget(const Dataset& dataset) override { backend_.Forget(dataset); }
  std::vector<DeviceState> Devices() const override { return backend_.Devices(); }

  std::map<std::string_view, size_t> answered;

 private:
  struct Job final : ScoreJob {
    Job(std::unique_ptr<ScoreJob> inner, std::map<std::string_view, size_t>& counts)
        : job(std::move(inner)), answered(counts) {}

    bool done() const override { return job->done(); }
    absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
      absl::StatusOr<ResultChunk> chunk = job->Next(slice);
      if (chunk.ok()) answered[chunk->backend] += chunk->rules.size();
      return chunk;
    }

    std::unique_ptr<ScoreJob> job;
    std::map<std::string_view, size_t>& answered;
  };

  Backend& backend_;
};

// A task with its batch and its right answers.
struct SolvedTask {
  explicit SolvedTask(testing::Task source)
      : task(std::move(source)),
        batch(testing::BatchOf(task)),
        right(testing::OracleScores(task)) {}

  // Returns how many rules were left to the CPU.
  size_t ExpectRightOn(Backend& backend, const ScoreOptions& options = {}) const {
    Watched watched(backend);
    const ResultChunk found = ScoreAll(watched, batch, options).value();
    EXPECT_EQ(testing::Difference(task, right, found), "");
    EXPECT_EQ(found.positive_bits.size(), options.wants_bitsets() ? batch->size() : 0);
    return watched.answered["cpu"];
  }

  testing::Task task;
  std::shared_ptr<const CheckedBatch> batch;
  ResultChunk right;
};

}  // namespace rulecov::gpu
