#include "tests/service/fixture.h"

#include "absl/time/clock.h"
#include "core/cpu/cpu_backend.h"
#include "core/syntax/fact_text.h"
#include "core/syntax/rule_text.h"

namespace rulecov {
namespace {

class SteeredJob final : public ScoreJob {
 public:
  SteeredJob(std::unique_ptr<ScoreJob> job, Levers& levers, const std::atomic<bool>& cancelled)
      : job_(std::move(job)), levers_(levers), cancelled_(cancelled) {
    ++levers_.started;
    ++levers_.alive;
  }
  ~SteeredJob() override { --levers_.alive; }

  bool done() const override { return job_->done() && withheld_.rules.empty(); }

  absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
    while (levers_.hold) {
      if (cancelled_) return absl::CancelledError();
      absl::SleepFor(absl::Milliseconds(1));
    }
    if (levers_.hold_after == 0 && withheld_.rules.empty()) return job_->Next(slice);
    while (!job_->done()) withheld_.Append(job_->Next(slice).value());
    const size_t keep = withheld_.rules.size() - std::min(Allowance(), withheld_.rules.size());
    if (keep == withheld_.rules.size()) absl::SleepFor(slice);
    ResultChunk chunk{.backend = "cpu"};
    const auto move_tail = [&](auto& from, auto& to) {
      to.assign(from.begin() + keep, from.end());
      from.resize(keep);
    };
    move_tail(withheld_.rules, chunk.rules);
    move_tail(withheld_.positives, chunk.positives);
    move_tail(withheld_.negatives, chunk.negatives);
    given_ += chunk.rules.size();
    return chunk;
  }

 private:
  size_t Allowance() const {
    const size_t most = levers_.hold_after;
    return most == 0 ? SIZE_MAX : most - given_;
  }

  const std::unique_ptr<ScoreJob> job_;
  Levers& levers_;
  const std::atomic<bool>& cancelled_;
  ResultChunk withheld_;
  size_t given_ = 0;
};

class SteeredBackend final : public Backend {
 public:
  SteeredBackend(const ServiceLimits& limits, Levers& levers)
      : cpu_(MakeCpuBackend({limits.threads, limits.cache_bytes})), levers_(levers) {}

  std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                  const ScoreOptions& options) override {
    return std::make_unique<SteeredJob>(cpu_->Start(std::move(batch), options), levers_,
                                        *options.cancelled);
  }
  void Forget(const Dataset& dataset) override { cpu_->Forget(dataset); }
  std::vector<DeviceState> Devices() const override {
    std::vector<DeviceState> devices = cpu_->Devices();
    devices.front().in_service = levers_.in_service;
    return devices;
  }

 private:
  const std::unique_ptr<Backend> cpu_;
  Levers& levers_;
};

}  // namespace

TestServer::TestServer(ServiceOptions service, const NetworkOptions& network) {
  const ServiceLimits limits = LimitsFor(service).value();
  service_ = std::make_unique<Service>(
      limits, ChosenBackend{std::make_unique<SteeredBackend>(limits, levers)});
  server_ = Server::Start(*service_, network).value();
  address_ = server_->address();
}

Client TestServer::Connect(absl::Duration retry_for) const {
  return Client::Connect(ChannelOptions{address_}, {absl::Seconds(30), retry_for}).value();
}

bool TestServer::IsIdle() {
  const MemoryBudget& memory = service_->memory();
  return service_->admission().inside() == 0 && levers.alive == 0 &&
         memory.reserved() == memory.reserved(MemoryUse::kDatasets);
}

std::shared_ptr<const DataSource> DataOf(const std::string& facts, const std::string& examples) {
  auto data = std::make_shared<DataSource>();
  EXPECT_OK(ParseFacts(facts, "facts", *data));
  EXPECT_OK(ParseExamples(examples, "examples", *data));
  return data;
}

FlatBatch BatchOf(const Rules& rules) {
  std::vector<Pattern> patterns;
  patterns.reserve(rules.size());
  for (const std::string& rule : rules) patterns.push_back(ParseRule(rule).value());
  return Flatten(patterns).value();
}

std::shared_ptr<const DataSource> SmallData() {
  return DataOf("p(a). q(b).", "pos(f(a)). neg(f(b)). neg(f(b)).");
}

FlatBatch SmallBatch(size_t size) {
  const Rules kinds{"f(X):-p(X)", "f(X):-q(X)", "f(X):-p(Y),q(Z)"};
  Rules rules(size);
  for (size_t i = 0; i < size; ++i) rules[i] = kinds[i % kinds.size()];
  return BatchOf(rules);
}

Answers SmallAnswers(size_t size) {
  const Answers kinds{Counts{1, 0}, Counts{0, 2}, Counts{1, 2}};
  Answers answers(size);
  for (size_t i = 0; i < size; ++i) answers[i] = kinds[i % kinds.size()];
  return answers;
}

std::shared_ptr<DataSource> NumberData(int64_t first, int64_t count) {
  auto data = std::make_shared<DataSource>();
  Rows rows{{{}}, static_cast<uint64_t>(count)};
  for (int64_t i = 0; i < count; ++i) rows.columns[0].push_back(data->values.Intern(first + i));
  data->relations[{"p", 1}] = rows;
  data->examples[{"f", 1}].positives = rows;
  return data;
}

std::string ReasonOf(const absl::Status& status) {
  const std::optional<Refusal> refusal = RefusalOf(status);
  return refusal ? refusal->reason : status.ToString();
}

bool Eventually(const std::function<bool()>& condition) {
  const absl::Time give_up = absl::Now() + absl::Seconds(60);
  while (!condition()) {
    if (absl::Now() > give_up) return false;
    absl::SleepFor(absl::Milliseconds(1));
  }
  return true;
}

}  // namespace rulecov
