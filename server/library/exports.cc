#include "server/library/exports.h"

#include "core/base/status_macros.h"
#include "proto/wire/errors.h"
#include "server/library/brief_ask.h"
#include "server/library/flags.h"
#include "server/library/relayed_call.h"

namespace rulecov {

struct SharedService {
  std::shared_ptr<Service> service;
};

namespace {

Bytes Lend(std::string bytes) {
  thread_local std::string lent;
  lent.swap(bytes);
  return {lent.data(), lent.size()};
}

absl::StatusOr<std::unique_ptr<Service>> CreateService(std::span<const char* const> flags) {
  RULECOV_ASSIGN_OR_RETURN(const ServiceOptions options, ParseServiceFlags(flags));
  return Service::Create(options);
}

}  // namespace

SharedService* RulecovStartService(const char* const* flags, size_t count, Bytes* error) noexcept {
  absl::StatusOr<std::unique_ptr<Service>> service = CreateService({flags, count});
  if (service.ok()) return std::make_unique<SharedService>(*std::move(service)).release();
  *error = Lend(EncodeError(service.status()).details);
  return nullptr;
}

void RulecovReleaseService(SharedService* service) noexcept { delete service; }

Bytes RulecovAskBriefly(SharedService* service, const char* request, size_t size) noexcept {
  std::optional<std::string> response = AskBriefly(*service->service, {request, size});
  return response ? Lend(*std::move(response)) : Bytes{};
}

RelayedCall* RulecovStartCall(SharedService* service, const char* path) noexcept {
  const Method* method = FindMethod(path);
  if (method == nullptr) return nullptr;
  return std::make_unique<RelayedCall>(service->service, *method).release();
}

void RulecovSend(RelayedCall* call, const char* request, size_t size) noexcept {
  request != nullptr ? call->Send({request, size}) : call->StopSending();
}

CallEvent RulecovWait(RelayedCall* call, double seconds, Bytes* bytes) noexcept {
  const CallEvent event = call->Wait(std::chrono::duration<double>(seconds));
  *bytes = {call->received().data(), call->received().size()};
  return event;
}

void RulecovEndCall(RelayedCall* call) noexcept { delete call; }

}  // namespace rulecov
