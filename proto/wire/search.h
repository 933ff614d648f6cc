#pragma once

#include "absl/status/statusor.h"
#include "core/rule/ranking.h"
#include "core/rule/search_space.h"
#include "rulecov/v1/search.pb.h"

namespace rulecov {

v1::SearchSpace EncodeSpace(const SearchSpace& space);
SearchSpace DecodeSpace(const v1::SearchSpace& message);

v1::Ranking EncodeRanking(const Ranking& ranking);
absl::StatusOr<Ranking> DecodeRanking(const v1::Ranking& message);

// Appends a rule to a list that is best first.
void AppendRanked(const Ranked<std::string>& ranked,
                  google::protobuf::RepeatedPtrField<v1::RankedRule>& list);

}  // namespace rulecov
