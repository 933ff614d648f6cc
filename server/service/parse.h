#pragma once

#include <google/protobuf/message.h>

#include "absl/strings/str_cat.h"
#include "core/base/memory_budget.h"
#include "core/base/status_macros.h"
#include "proto/wire/field_count.h"
#include "proto/wire/protocol.h"

namespace rulecov {

// Parses an untrusted message of `size` bytes, once `memory` covers all that it can grow into.
// `open` returns a fresh ZeroCopyInputStream over the bytes.
template <typename Open>
absl::Status ParseWithinBudget(Open open, int size, google::protobuf::Message& message,
                               Reservation& memory) {
  constexpr size_t kBytesPerField = 256;
  auto first_pass = open();
  RULECOV_ASSIGN_OR_RETURN(const size_t fields,
                           CountFields(first_pass, size, *message.GetDescriptor()));
  RULECOV_RETURN_IF_ERROR(memory.Resize(size + kBytesPerField * fields));
  auto second_pass = open();
  if (message.ParseFromZeroCopyStream(&second_pass)) return absl::OkStatus();
  return Refuse(reason::kMalformedMessage, absl::StrCat("not a valid ", message.GetTypeName()));
}

}  // namespace rulecov
