#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/memory_budget.h"
#include "core/plan/strategy.h"
#include "core/store/checked_batch.h"

namespace rulecov {

// Narrows what is asked about one rule, so that scoring can stop early. The answer counts, and
// with `want_bitsets` marks, the first `limit` covered examples of one side that lie in `subset`.
// The other side's count is 0 and its bitset all zeros.
struct Question {
  bool of_positives = true;
  uint64_t limit = ~uint64_t{0};
  // A bitset as in ResultChunk. Examples past its end are outside it. Unset, all are inside.
  std::optional<std::string> subset;
};

// The four things that can be asked of a batch follow. Each needs one that was checked for it.

// How many examples each rule covers.
struct CoverageMode {
  bool want_bitsets = false;  // Also which.
};

// The same, narrowed by one question for each rule of the batch.
struct QuestionMode {
  bool want_bitsets = false;
  std::vector<Question> questions;
};

// The Measures of each rule.
struct MeasureMode {
  // Whether variables must differ from each other and from the rule's constants.
  bool object_identity = false;
  // Counting stops once the body size passes this.
  uint64_t cap = ~uint64_t{0};
};

// The distinct tuples of each rule's head for which its body holds.
struct ListMode {
  bool object_identity = false;
};

using Mode = std::variant<CoverageMode, QuestionMode, MeasureMode, ListMode>;

// What a rule predicts with its head unbound.
struct Measures {
  uint64_t support = 0;
  uint64_t body_size = 0;
  uint64_t pca_body_size = 0;
  uint64_t head_size = 0;  // The facts of the head's relation.
  // The true body size is above the cap. `body_size` is then the cap, and `support` and
  // `pca_body_size` are 0: not counted.
  bool stopped = false;

  friend bool operator==(const Measures&, const Measures&) = default;
};

// In no particular order. CheckedBatch::ValueOf gives the value of each id.
struct ListedTuples {
  Rows rows;
  std::shared_ptr<Reservation> memory;  // Covers them, on the job's account.
};

// How long a job computes before it lets others.
inline constexpr absl::Duration kTimeSlice = absl::Milliseconds(4);

struct ScoreOptions {
  // Lets other jobs have the cores, calls `wait` meanwhile, and returns when this one may go on.
  using Pause = std::function<void(absl::FunctionRef<void()> wait)>;

  Mode mode;
  // Work per rule, in units of about a nanosecond of one core. 0 picks DefaultWorkBudget.
  uint64_t work_budget = 0;
  // Rules not answered by then are reported as unfinished.
  absl::Time deadline = absl::InfiniteFuture();
  // Once this is true, Next returns CANCELLED within milliseconds. It must outlive the job.
  const std::atomic<bool>* cancelled = nullptr;
  // If set, Next calls it once per kTimeSlice that it stays past its slice, and to wait for memory.
  // Any of the job's threads may, but only one at a time.
  Pause pause;
  // Lends what the work needs beyond the back end's cache. It must outlive the job.
  MemoryAccount* memory = &MemoryAccount::Unlimited();
  Strategy strategy = Strategy::kAuto;
  // The rules to score, each once. Empty means all of the batch.
  std::vector<uint32_t> rules;

  bool wants_bitsets() const;
};

uint64_t DefaultWorkBudget(const Dataset& dataset);

// Answers for some rules of a batch, in no particular order.
struct ResultChunk {
  // Parallel arrays, one entry per answered rule. The counts are exact.
  std::vector<uint32_t> rules;
  std::vector<uint64_t> positives;
  std::vector<uint64_t> negatives;
  // Only with `want_bitsets`. Example i is bit i % 8 of byte i / 8.
  std::vector<std::string> positive_bits;
  std::vector<std::string> negative_bits;
  // Each in its own mode, in place of the four above. Tuples that the account cannot hold are
  // refused.
  std::vector<Measures> measures;
  std::vector<absl::StatusOr<ListedTuples>> tuples;

  // Rules that ran past their work budget or the deadline. They have no counts.
  std::vector<uint32_t> unfinished;

  std::string_view backend;  // Where these ran: "cpu" or "cuda".

  void Append(ResultChunk&& other);
};

inline constexpr size_t kBitsetBytesPerChunk = 1 << 20;

// A batch being scored. It works only inside Next, so its caller decides who runs when, and a
// slow reader costs nothing. One thread at a time may use it; dropping it frees its work.
class ScoreJob {
 public:
  virtual ~ScoreJob() = default;

  // Whether every rule has appeared in exactly one chunk.
  virtual bool done() const = 0;

  // Works for about `slice`, or as long as one hard rule takes, and returns what was finished:
  // possibly nothing, and at most kBitsetBytesPerChunk of bitsets, plus one rule's per thread.
  // It waits for memory that other jobs hold, and refuses if that cannot help.
  virtual absl::StatusOr<ResultChunk> Next(absl::Duration slice) = 0;
};

struct DeviceState {
  std::string backend;  // "cpu" or "cuda".
  uint32_t ordinal = 0;
  std::string name;
  bool in_service = true;
  std::string fault;  // Why it is out of service.
  uint64_t memory_budget_bytes = 0;
  uint64_t memory_used_bytes = 0;
  uint64_t cache_hits = 0;
  uint64_t cache_misses = 0;
};

// Scores batches. Thread-safe, and must outlive its jobs.
class Backend {
 public:
  virtual ~Backend() = default;

  // Returns at once.
  virtual std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                          const ScoreOptions& options) = 0;

  // Frees what is cached for a dataset. Running jobs are not disturbed.
  virtual void Forget(const Dataset& dataset) = 0;

  virtual std::vector<DeviceState> Devices() const = 0;
};

// Runs a job to its end, and returns its answers in rule order.
absl::StatusOr<ResultChunk> ScoreAll(Backend& backend, std::shared_ptr<const CheckedBatch> batch,
                                     const ScoreOptions& options = {});

}  // namespace rulecov
