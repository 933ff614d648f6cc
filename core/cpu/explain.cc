#include "core/cpu/explain.h"

#include <map>
#include <optional>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/cpu/answers.h"
#include "core/cpu/cpu_executor.h"
#include "core/cpu/simd.h"
#include "core/cpu/workspace_pool.h"
#include "core/plan/walks/sweep.h"

namespace rulecov {
namespace {

constexpr size_t kExplainCacheBytes = size_t{1} << 30;

// Runs steps on the CPU, and describes them while it is given a list to describe them in.
class TracingExecutor final : public Executor {
 public:
  TracingExecutor(const Dataset& dataset, RunControl& control) {
    cpu_.Attach(control);
    for (const auto& [signature, relation] : dataset.relations()) {
      for (const Index& index : relation.indexes()) {
        index_names_[index.block().data()] = signature.ToString();
      }
    }
  }

  void StartRule(uint32_t rule, std::vector<ExplainedStep>* steps) {
    rule_ = rule;
    steps_ = steps;
    shared_.clear();
  }

  // How many bitmaps of other rules have been named for this one.
  size_t shared() const { return shared_.size(); }

  // The bitmap that holds an address, with the rule that made it if that is another.
  std::string NameOf(const Word* words) const {
    const Origin& origin = std::prev(bitmaps_.upper_bound(words))->second;
    if (origin.rule != rule_) shared_.insert(origin.number);
    return absl::StrCat("b", origin.number,
                        origin.rule == rule_ ? "" : absl::StrCat(" (rule ", origin.rule + 1, ")"));
  }

  bool is_eager() const override { return true; }
  WorkMemory& memory() override { return memory_; }
  Word* Allocate(size_t words) override {
    Word* bitmap = cpu_.Allocate(words);
    bitmaps_[bitmap] = {++bitmap_count_, rule_};
    return bitmap;
  }
  const uint32_t* Place(std::span<const uint32_t> block, uint64_t owner) override {
    if (owner != 0) index_names_[block.data()] = "examples";
    return cpu_.Place(block, owner);
  }
  const void* Stage(std::span<const std::byte> bytes) override { return cpu_.Stage(bytes); }
  void Run(const ScanStep& step, const StepInfo& info) override { Trace(step, info); }
  void Run(const GatherStep& step, const StepInfo& info) override { Trace(step, info); }
  void Run(const ProductStep& step, const StepInfo& info) override { Trace(step, info); }
  std::optional<double> Run(const WalkStep& step, const StepInfo& info) override {
    const absl::Time start = absl::Now();
    const std::optional<double> work = cpu_.Run(step, info);
    Note(step, absl::Now() - start);
    if (info.sweep != nullptr) Remark(info.sweep->is_exact ? "or sweep" : "or sweep first");
    if (!work) Remark("gave up");
    return work;
  }
  bool interrupted() const override { return cpu_.interrupted(); }

  std::optional<uint64_t> Inspect(const BitmapView& bitmap) override {
    const std::optional<uint64_t> ones = cpu_.Inspect(bitmap);
    Remark(absl::StrCat(*ones, *ones == 1 ? " tuple" : " tuples"));
    return ones;
  }
  void Shrink(Word* bitmap, size_t words) override {
    cpu_.Shrink(bitmap, words);
    if (words == 0) bitmaps_.erase(bitmap);
  }
  void NoteDuplicate(const Word* earlier) override { Remark("the same as " + NameOf(earlier)); }

 private:
  struct Origin {
    uint64_t number;
    uint32_t rule;
  };

  template <typename Step>
  void Trace(const Step& step, const StepInfo& info) {
    const absl::Time start = absl::Now();
    cpu_.Run(step, info);
    Note(step, absl::Now() - start);
  }

  template <typename Step>
  void Note(const Step& step, absl::Duration time) {
    if (steps_ == nullptr) return;
    const auto append_size = [](std::string* text, Window window) {
      absl::StrAppend(text, window.size);
    };
    const std::span windows(step.out.windows, step.out.dimensions);
    steps_->push_back({absl::StrCat(NameOf(step.out.words), "[",
                                    absl::StrJoin(windows, "x", append_size), "] = ", TextOf(step)),
                       time});
  }

  void Remark(const std::string& remark) {
    if (steps_ != nullptr) absl::StrAppend(&steps_->back().text, "; ", remark);
  }

  std::string NameOf(const IndexView& index) const {
    const auto found = index_names_.find(index.block);
    return found != index_names_.end() ? found->second : absl::StrCat(index.rows, " derived rows");
  }

  std::string TextOf(const ScanStep& step) const {
    if (step.index.block == nullptr) return step.rows.empty() ? "all" : "compare";
    std::string text = absl::StrCat(step.complement ? "negate " : "scan ", NameOf(step.index));
    if (step.driver.words != nullptr) absl::StrAppend(&text, " from ", NameOf(step.driver.words));
    for (uint32_t i = 0; i < step.filter_count; ++i) {
      absl::StrAppend(&text, i == 0 ? " where " : " and ", NameOf(step.filters[i].set.words));
    }
    return text;
  }

  std::string TextOf(const GatherStep& step) const { return "gather " + NameOf(step.in.words); }

  std::string TextOf(const ProductStep& step) const {
    std::string text = step.values.size == 1
                           ? "and "
                           : absl::StrCat("product over ", step.values.size, " values of ");
    for (uint32_t i = 0; i < step.operand_count; ++i) {
      absl::StrAppend(&text, i == 0 ? "" : ", ", NameOf(step.operands[i].words));
    }
    return text;
  }

  std::string TextOf(const WalkStep& step) const {
    std::string text = "walk from " + NameOf(step.candidates.words);
    for (const WalkLevel& level : std::span(step.levels, step.level_count)) {
      absl::StrAppend(&text, " > ", level.set.words != nullptr ? NameOf(level.set.words) : "any");
      for (uint32_t i = level.first_probe; i < level.end_probes; ++i) {
        const WalkProbe& probe = step.probes[i];
        absl::StrAppend(&text, probe.negated ? " & not " : " & ",
                        probe.kind == WalkProbe::Kind::kRows     ? NameOf(probe.index)
                        : probe.kind == WalkProbe::Kind::kBitmap ? NameOf(probe.bitmap.words)
                                                                 : "equal");
      }
    }
    return text;
  }

  WorkMemory memory_;
  CpuExecutor cpu_{memory_};
  std::map<const Word*, Origin> bitmaps_;
  absl::flat_hash_map<const uint32_t*, std::string> index_names_;
  mutable std::set<uint64_t> shared_;
  uint64_t bitmap_count_ = 0;
  uint32_t rule_ = 0;
  std::vector<ExplainedStep>* steps_ = nullptr;
};

PlanLimits ExplainLimits(const CheckedBatch& batch, uint64_t work_budget) {
  return {.work = static_cast<double>(work_budget != 0 ? work_budget
                                                       : DefaultWorkBudget(batch.dataset())),
          .bitmap_bytes = kExplainCacheBytes / 4};
}

// Of a conjunction's operands, the first is the side.
std::string CountText(const Coverage& coverage, const TracingExecutor& executor) {
  const Conjunction& side =
      coverage.positives.word_count > 0 ? coverage.positives : coverage.negatives;
  if (side.operand_count < 2)
    return side.operand_count == 0 ? "no example is left" : "all examples";
  const auto append_name = [&](std::string* text, const Word* words) {
    *text += executor.NameOf(words);
  };
  return "count " +
         absl::StrJoin(std::span(side.operands + 1, side.operand_count - 1), " and ", append_name);
}

}  // namespace

std::vector<absl::Duration> TimeRules(const CheckedBatch& batch, uint64_t work_budget) {
  RunControl control(1, {});
  const PlanLimits limits = ExplainLimits(batch, work_budget);
  std::optional<Workspace> workspace;
  std::vector<absl::Duration> times(batch.size());
  ResultChunk unused;
  for (uint32_t rule = 0; rule < batch.size(); ++rule) {
    if (!workspace || workspace->memory.used() > kExplainCacheBytes) {
      workspace.emplace().executor.Attach(control);
    }
    const absl::Time start = absl::Now();
    std::ignore = Answer({batch, rule, limits, workspace->planner, workspace->executor},
                         CoverageMode(), unused);
    times[rule] = absl::Now() - start;
  }
  return times;
}

std::vector<Explanation> Explain(const CheckedBatch& batch, uint64_t work_budget,
                                 std::span<const uint32_t> rules) {
  RunControl control(1, {});
  const PlanLimits limits = ExplainLimits(batch, work_budget);
  std::optional<TracingExecutor> executor;
  std::optional<Planner> planner;
  std::vector<Explanation> explanations;
  for (uint32_t rule = 0; explanations.size() < rules.size(); ++rule) {
    if (!planner || executor->memory().used() > kExplainCacheBytes) {
      planner.reset();
      planner.emplace(executor.emplace(batch.dataset(), control));
    }
    const bool is_wanted = rule == rules[explanations.size()];
    Explanation found{rule};
    executor->StartRule(rule, is_wanted ? &found.steps : nullptr);
    Coverage coverage;
    found.finished = planner->Cover(batch, rule, limits, coverage) != Outcome::kGaveUp;
    if (!is_wanted) continue;
    if (found.finished) {
      const absl::Time start = absl::Now();
      found.positives = simd::CountOnes(coverage.positives);
      found.negatives = simd::CountOnes(coverage.negatives);
      const absl::Duration time = absl::Now() - start;
      found.steps.push_back({CountText(coverage, *executor), time});
    }
    found.shared = executor->shared();
    explanations.push_back(std::move(found));
  }
  return explanations;
}

}  // namespace rulecov
