#include "server/call.h"

#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"

namespace rulecov {

absl::Status Call::Read(google::protobuf::Message& message, Reservation& memory) {
  RULECOV_ASSIGN_OR_RETURN(const bool read, stream_.Read(message, memory, /*may_idle=*/false));
  if (read) return absl::OkStatus();
  return Refuse(reason::kTruncatedStream,
                "the stream ended before its request, or before the end marker of its upload");
}

}  // namespace rulecov
