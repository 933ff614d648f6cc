#pragma once

#include <array>

#include "client/cpp/client.h"
#include "proto/wire/protocol.h"

// What differs between the RPCs that BatchRun can call.
namespace rulecov {

using PatternList = google::protobuf::RepeatedField<uint32_t>;

struct ScoreRpc {
  using Request = v1::ScoreRequest;
  using Response = v1::ScoreResponse;
  using Settings = ScoreSettings;
  static constexpr const char* kMethod = method::kScore;

  static absl::Status SetOwnFields(const Settings& settings, Request& request);
  static bool IsWellFormed(const Response& response, const Settings& settings);
  // Each pattern that the response delivers is in one of these.
  static std::array<PatternList*, 2> PatternLists(Response& response) {
    return {response.mutable_patterns(), response.mutable_unfinished()};
  }
};

struct MeasureRpc {
  using Request = v1::MeasureRequest;
  using Response = v1::MeasureResponse;
  using Settings = MeasureSettings;
  static constexpr const char* kMethod = method::kMeasure;

  static absl::Status SetOwnFields(const Settings& settings, Request& request);
  static bool IsWellFormed(const Response& response, const Settings& settings);
  static std::array<PatternList*, 3> PatternLists(Response& response) {
    return {response.mutable_patterns(), response.mutable_stopped(), response.mutable_unfinished()};
  }
};

}  // namespace rulecov
