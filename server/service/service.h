#pragma once

#include <oneapi/tbb/global_control.h>

#include <atomic>
#include <memory>
#include <span>
#include <string_view>

#include "core/backend/backend.h"
#include "server/control/admission.h"
#include "server/control/catalog.h"
#include "server/control/scheduler.h"
#include "server/service/metrics.h"
#include "server/service/options.h"
#include "server/service/stream.h"

namespace rulecov {

class Call;

struct Method {
  const char* path;  // "/package.Service/Name"
  absl::Status (*handler)(Call& call);
};

// Every RPC of the service.
std::span<const Method> Methods();
// Null if there is none.
const Method* FindMethod(std::string_view path);

// The service without a network: what all calls share. Thread-safe.
class Service {
 public:
  static absl::StatusOr<std::unique_ptr<Service>> Create(const ServiceOptions& options);
  Service(const ServiceLimits& limits, ChosenBackend chosen);

  // Runs one call on this thread: authentication, admission, the handler, metrics and the log.
  // `method` is one of Methods().
  absl::Status Serve(const Method& method, Stream& stream);

  // Whether some device can score.
  bool healthy() const;
  // Whether load balancers should send calls here.
  bool ready() const { return !leaving_ && healthy(); }
  void TurnReadinessOff() { leaving_ = true; }

  const ServiceLimits& limits() const { return limits_; }
  Backend& backend() { return *backend_; }
  const std::string& why_no_gpu() const { return why_no_gpu_; }
  MemoryBudget& memory() { return memory_; }
  Catalog& catalog() { return catalog_; }
  Admission& admission() { return admission_; }
  Scheduler& scheduler() { return scheduler_; }
  Metrics& metrics() { return metrics_; }

 private:
  absl::Status Admit(const Method& method, Call& call);

  const ServiceLimits limits_;
  const tbb::global_control thread_limit_;
  const std::unique_ptr<Backend> backend_;
  const std::string why_no_gpu_;
  MemoryBudget memory_;
  Catalog catalog_;
  Admission admission_;
  Scheduler scheduler_;
  Metrics metrics_;
  std::atomic<bool> leaving_ = false;
};

}  // namespace rulecov
