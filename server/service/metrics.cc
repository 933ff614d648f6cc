#include "server/service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <cstring>

#include "server/control/host.h"
#include "server/service/call.h"

namespace rulecov {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;
using LabelList = std::vector<prometheus::ClientMetric::Label>;

// Metrics that are read from their owners at the time of a scrape.
class Snapshot {
 public:
  explicit Snapshot(std::vector<MetricFamily>& families) : families_(families) {}

  Snapshot& Gauge(const char* name, const char* help) {
    families_.push_back({name, help, MetricType::Gauge});
    return *this;
  }
  Snapshot& Counter(const char* name, const char* help) {
    families_.push_back({name, help, MetricType::Counter});
    return *this;
  }
  // Adds a series to the latest family.
  Snapshot& Add(uint64_t value, LabelList labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
    return *this;
  }

 private:
  std::vector<MetricFamily>& families_;
};

void SnapshotCalls(Service& service, Snapshot& out) {
  out.Gauge("rulecov_ready", "1 while the server asks for traffic.").Add(service.ready() ? 1 : 0);
  out.Gauge("rulecov_threads", "Threads that score.").Add(service.limits().threads);
  out.Gauge("rulecov_calls_limit", "Most calls that may be in flight.")
      .Add(service.admission().limit());
  out.Gauge("rulecov_calls_in_flight", "Calls that run or wait.").Add(service.admission().inside());
  out.Gauge("rulecov_queue_depth", "Calls that wait for a turn to compute.")
      .Add(service.scheduler().waiting());
}

void SnapshotMemory(Service& service, Snapshot& out) {
  const Catalog::Stats catalog = service.catalog().stats();
  out.Gauge("rulecov_datasets", "Datasets held.").Add(catalog.datasets);
  out.Counter("rulecov_dataset_evictions_total", "Datasets dropped to make room.")
      .Add(catalog.evictions);
  out.Counter("rulecov_dataset_lookups_total", "Requests that named a dataset.")
      .Add(catalog.hits, {{"result", "hit"}})
      .Add(catalog.misses, {{"result", "miss"}});
  out.Gauge("rulecov_memory_budget_bytes", "The memory budget.").Add(service.limits().memory_bytes);
  out.Gauge("rulecov_memory_resident_bytes", "Resident memory of the process.")
      .Add(ResidentBytes());
  out.Gauge("rulecov_memory_reserved_bytes", "The part of the budget that is spoken for.")
      .Add(service.limits().cache_bytes, {{"use", "cache"}})
      .Add(service.limits().transport_bytes, {{"use", "transport"}});
  for (size_t use = 0; use < kMemoryUseNames.size(); ++use) {
    out.Add(service.memory().reserved(static_cast<MemoryUse>(use)),
            {{"use", kMemoryUseNames[use]}});
  }
}

void SnapshotDevices(const std::vector<DeviceState>& devices, Snapshot& out) {
  const auto add_each = [&](Snapshot& family, auto field) {
    for (const DeviceState& device : devices) {
      family.Add(device.*field,
                 {{"backend", device.backend}, {"device", std::to_string(device.ordinal)}});
    }
  };
  add_each(out.Gauge("rulecov_device_in_service", "1 while the device can score."),
           &DeviceState::in_service);
  add_each(out.Gauge("rulecov_device_memory_budget_bytes", "Memory that the device may use."),
           &DeviceState::memory_budget_bytes);
  add_each(out.Gauge("rulecov_device_memory_used_bytes", "Memory that the device uses."),
           &DeviceState::memory_used_bytes);
  add_each(out.Counter("rulecov_cache_hits_total", "Sub-results found in the cache."),
           &DeviceState::cache_hits);
  add_each(out.Counter("rulecov_cache_misses_total", "Sub-results that had to be computed."),
           &DeviceState::cache_misses);
}

std::string ShortName(const Method& method) { return std::strrchr(method.path, '/') + 1; }

}  // namespace

class Metrics::Collector : public prometheus::Collectable {
 public:
  explicit Collector(Service& service) : service_(service) {
    const prometheus::Histogram::BucketBoundaries seconds{
        0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.05,
        0.1,    0.25,    0.5,    1,     2.5,    5,     10,   30,   120};
    auto& total = Histograms("rulecov_request_seconds", "From a call's arrival to its end.");
    auto& queue = Histograms("rulecov_queue_seconds", "Time that a call waited for turns.");
    auto& compute = Histograms("rulecov_compute_seconds", "Time that a call spent in its turns.");
    for (const Method& method : Methods()) {
      const prometheus::Labels labels{{"method", ShortName(method)}};
      by_method.push_back({requests.Add({{"method", ShortName(method)}, {"code", "OK"}}),
                           total.Add(labels, seconds), queue.Add(labels, seconds),
                           compute.Add(labels, seconds)});
    }
  }

  std::vector<MetricFamily> Collect() const override {
    std::vector<MetricFamily> families = registry_.Collect();
    Snapshot snapshot(families);
    SnapshotCalls(service_, snapshot);
    SnapshotMemory(service_, snapshot);
    SnapshotDevices(service_.backend().Devices(), snapshot);
    return families;
  }

 private:
  using CounterFamily = prometheus::Family<prometheus::Counter>;

  CounterFamily& Counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
  }
  prometheus::Family<prometheus::Histogram>& Histograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry_);
  }

  Service& service_;
  prometheus::Registry registry_;
  CounterFamily& scored_ = Counters("rulecov_patterns_scored_total", "Patterns answered exactly.");

 public:
  // The series that every call touches are looked up once.
  struct MethodSeries {
    prometheus::Counter& succeeded;
    prometheus::Histogram& total;
    prometheus::Histogram& queue;
    prometheus::Histogram& compute;
  };
  std::vector<MethodSeries> by_method;
  CounterFamily& requests = Counters("rulecov_requests_total", "Calls that have ended.");
  CounterFamily& refusals = Counters("rulecov_refusals_total", "Calls that were refused.");
  prometheus::Counter& scored_on_cpu = scored_.Add({{"backend", "cpu"}});
  prometheus::Counter& scored_on_cuda = scored_.Add({{"backend", "cuda"}});
  prometheus::Counter& unfinished =
      Counters("rulecov_patterns_unfinished_total", "Patterns past their budget or time limit.")
          .Add({});
};

Metrics::Metrics(Service& service) : collector_(std::make_shared<Collector>(service)) {}

void Metrics::CountCall(const Method& method, const absl::Status& status, const Call& call) {
  using Seconds = std::chrono::duration<double>;
  const Collector::MethodSeries& series = collector_->by_method[&method - Methods().data()];
  if (status.ok()) {
    series.succeeded.Increment();
  } else {
    collector_->requests
        .Add({{"method", ShortName(method)}, {"code", absl::StatusCodeToString(status.code())}})
        .Increment();
    if (const auto refusal = RefusalOf(status)) {
      // Refusals are quick, and would hide the latency of the calls that are served.
      collector_->refusals.Add({{"reason", refusal->reason}}).Increment();
      return;
    }
  }
  series.total.Observe(absl::ToDoubleSeconds(absl::Now() - call.arrived()));
  series.queue.Observe(Seconds(call.account().waited).count());
  series.compute.Observe(Seconds(call.account().worked).count());
}

void Metrics::CountRules(std::string_view backend, size_t scored, size_t unfinished) {
  (backend == "cuda" ? collector_->scored_on_cuda : collector_->scored_on_cpu)
      .Increment(static_cast<double>(scored));
  collector_->unfinished.Increment(static_cast<double>(unfinished));
}

std::shared_ptr<prometheus::Collectable> Metrics::collectable() const { return collector_; }

}  // namespace rulecov
