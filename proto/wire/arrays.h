#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "proto/wire/protocol.h"

// Arrays of integers as `bytes` fields.
namespace rulecov {

static_assert(std::endian::native == std::endian::little, "arrays travel as they lie in memory");

template <typename Array>
void AppendArray(const Array& array, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(array.data()), std::span(array).size_bytes());
}

template <typename Element>
absl::Status DecodeArray(std::string_view bytes, const char* field, std::vector<Element>& array) {
  if (bytes.size() % sizeof(Element) != 0) {
    return Refuse(reason::kMalformedMessage, std::string(field) + " ends inside an integer");
  }
  array.resize(bytes.size() / sizeof(Element));
  if (!bytes.empty()) std::memcpy(array.data(), bytes.data(), bytes.size());
  return absl::OkStatus();
}

}  // namespace rulecov
