#include "server/service/service.h"

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "core/base/status_macros.h"
#include "proto/wire/errors.h"
#include "proto/wire/protocol.h"
#include "server/backend/make_backend.h"
#include "server/control/reasons.h"
#include "server/rpc/handlers.h"
#include "server/service/log.h"

namespace rulecov {
namespace {

// A call's thread stack and gRPC's state for it.
constexpr size_t kBytesPerCall = 64 << 10;

// Logs no message text, which may quote the user's data.
void LogCall(const Method& method, const absl::Status& status, const Call& call) {
  const bool fault = absl::IsInternal(status) || absl::IsUnknown(status);
  const LogLevel level = fault ? LogLevel::kError : LogLevel::kDebug;
  if (!IsLogged(level)) return;
  Log(level, "call",
      {{"method", method.path},
       {"code", absl::StatusCodeToString(status.code())},
       {"reason", RefusalOf(status).value_or(Refusal()).reason},
       {"micros", absl::ToInt64Microseconds(absl::Now() - call.arrived())}});
}

}  // namespace

std::span<const Method> Methods() {
  static constexpr std::array kMethods{
      Method{method::kUploadDataset, HandleUploadDataset},
      Method{method::kGetDataset, HandleGetDataset},
      Method{method::kListDatasets, HandleListDatasets},
      Method{method::kDeleteDataset, HandleDeleteDataset},
      Method{method::kScore, HandleScore},
      Method{method::kAsk, HandleAsk},
      Method{method::kMeasure, HandleMeasure},
      Method{method::kSearch, HandleSearch},
      Method{method::kGetServerInfo, HandleGetServerInfo},
      Method{method::kDescribeLayout, HandleDescribeLayout},
  };
  return kMethods;
}

const Method* FindMethod(std::string_view path) {
  const auto found = std::ranges::find(Methods(), path, &Method::path);
  return found != Methods().end() ? &*found : nullptr;
}

absl::StatusOr<std::unique_ptr<Service>> Service::Create(const ServiceOptions& options) {
  RULECOV_ASSIGN_OR_RETURN(const ServiceLimits limits, LimitsFor(options));
  RULECOV_ASSIGN_OR_RETURN(ChosenBackend backend,
                           MakeBackend({options.backend, limits.threads, limits.cache_bytes,
                                        options.gpu_memory_bytes.value_or(0)}));
  return std::make_unique<Service>(limits, std::move(backend));
}

Service::Service(const ServiceLimits& limits, ChosenBackend chosen)
    : limits_(limits),
      thread_limit_(tbb::global_control::max_allowed_parallelism, limits.threads),
      backend_(std::move(chosen.backend)),
      why_no_gpu_(std::move(chosen.why_no_gpu)),
      memory_(limits.working_bytes, [this] { return catalog_.EvictOne(); }),
      catalog_([this](const Dataset& dataset) {
        backend_->Forget(dataset);
        Log(LogLevel::kInfo, "dataset freed", {{"id", dataset.id()}});
      }),
      admission_(limits.max_calls),
      scheduler_(limits.threads, absl::ToChronoNanoseconds(2 * kTimeSlice)),
      metrics_(*this) {}

absl::Status Service::Serve(const Method& method, Stream& stream) {
  Call call(*this, stream);
  const absl::Status status = Admit(method, call);
  metrics_.CountCall(method, status, call);
  LogCall(method, status, call);
  return !status.ok() && IsTransient(status) ? WithRetryHint(status, kRetryDelay) : status;
}

absl::Status Service::Admit(const Method& method, Call& call) {
  RULECOV_RETURN_IF_ERROR(call.stream().Authenticate());
  RULECOV_RETURN_IF_ERROR(admission_.Enter());
  const absl::Cleanup leave = [&] { admission_.Leave(); };
  Reservation overhead(call.memory(), MemoryUse::kRequests);
  RULECOV_RETURN_IF_ERROR(overhead.Grow(kBytesPerCall));
  return method.handler(call);
}

bool Service::healthy() const {
  return std::ranges::any_of(backend_->Devices(), &DeviceState::in_service);
}

}  // namespace rulecov
