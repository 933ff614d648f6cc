#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"
#include "rulecov/v1/service.pb.h"
#include "server/rpc/handlers.h"

namespace rulecov {
namespace {

void DescribeLimits(const ServiceLimits& service, v1::ServerInfo::Limits& limits) {
  limits.set_max_body_atoms(kMaxBodyAtoms);
  limits.set_max_join_variables(kMaxJoinVariables);
  limits.set_max_atom_arity(kMaxAtomArity);
  limits.set_max_head_arity(kMaxHeadArity);
  limits.set_max_comparisons(kMaxComparisons);
  limits.set_max_message_bytes(service.max_message_bytes);
  limits.set_max_message_fields(kMaxMessageFields);
  limits.set_max_text_rules(kMaxTextRules);
  limits.set_max_rows(kMaxRows);
  limits.set_max_calls(service.max_calls);
  limits.set_memory_bytes(service.memory_bytes);
}

void DescribeDevice(const DeviceState& state, v1::ServerInfo::Device& device) {
  device.set_backend(state.backend);
  device.set_ordinal(state.ordinal);
  device.set_name(state.name);
  device.set_in_service(state.in_service);
  device.set_fault(state.fault);
  device.set_memory_budget_bytes(state.memory_budget_bytes);
  device.set_memory_used_bytes(state.memory_used_bytes);
}

}  // namespace

absl::Status HandleGetServerInfo(Call& call) {
  v1::GetServerInfoRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  v1::ServerInfo info;
  info.set_version(RULECOV_VERSION);
  info.set_threads(call.service().limits().threads);
  info.set_why_no_gpu(call.service().why_no_gpu());
  DescribeLimits(call.service().limits(), *info.mutable_limits());
  for (const DeviceState& state : call.service().backend().Devices()) {
    DescribeDevice(state, *info.add_devices());
  }
  return call.WriteLast(info);
}

}  // namespace rulecov
