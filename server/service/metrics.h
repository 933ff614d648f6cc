#pragma once

#include <memory>
#include <string_view>

#include "absl/status/status.h"

namespace prometheus {
class Collectable;
}

namespace rulecov {

class Call;
class Service;
struct Method;

// The Prometheus metrics of a service. Every label value comes from this program, never from a
// client. Thread-safe.
class Metrics {
 public:
  explicit Metrics(Service& service);

  void CountCall(const Method& method, const absl::Status& status, const Call& call);
  void CountRules(std::string_view backend, size_t scored, size_t unfinished);

  // Must not be collected once the service is gone.
  std::shared_ptr<prometheus::Collectable> collectable() const;

 private:
  class Collector;
  std::shared_ptr<Collector> collector_;
};

}  // namespace rulecov
