#include "proto/wire/search.h"

#include "proto/wire/protocol.h"
#include "proto/wire/text.h"

namespace rulecov {
namespace {

void EncodePredicate(const Predicate& predicate, v1::SearchSpace::Predicate& message) {
  message.set_name(predicate.signature.name);
  message.set_arity(predicate.signature.arity);
  *message.mutable_types() = {predicate.types.begin(), predicate.types.end()};
}

Predicate DecodePredicate(const v1::SearchSpace::Predicate& message) {
  return {{message.name(), message.arity()}, {message.types().begin(), message.types().end()}};
}

void EncodeMerit(const Merit& merit, v1::Merit& message) {
  message.set_positives(merit.positives);
  message.set_negatives(merit.negatives);
  message.set_length(merit.length);
}

}  // namespace

v1::SearchSpace EncodeSpace(const SearchSpace& space) {
  v1::SearchSpace message;
  if (space.head) EncodePredicate(*space.head, *message.mutable_head());
  for (const Predicate& predicate : space.body) EncodePredicate(predicate, *message.add_body());
  message.set_max_body(space.max_body);
  message.set_max_variables(space.max_variables);
  return message;
}

SearchSpace DecodeSpace(const v1::SearchSpace& message) {
  SearchSpace space;
  if (message.has_head()) space.head = DecodePredicate(message.head());
  for (const auto& predicate : message.body()) space.body.push_back(DecodePredicate(predicate));
  if (message.has_max_body()) space.max_body = message.max_body();
  if (message.has_max_variables()) space.max_variables = message.max_variables();
  return space;
}

v1::Ranking EncodeRanking(const Ranking& ranking) {
  v1::Ranking message;
  message.set_order(ranking.order == Ranking::Order::kLength ? v1::Ranking::ORDER_LENGTH
                                                             : v1::Ranking::ORDER_COVERAGE);
  message.set_top(ranking.top);
  message.set_min_positives(ranking.min_positives);
  message.set_max_negatives(ranking.max_negatives);
  return message;
}

absl::StatusOr<Ranking> DecodeRanking(const v1::Ranking& message) {
  if (!v1::Ranking::Order_IsValid(message.order())) {
    return Refuse(reason::kMalformedMessage, "the ranking has an unknown order");
  }
  Ranking ranking;
  if (message.order() == v1::Ranking::ORDER_LENGTH) ranking.order = Ranking::Order::kLength;
  if (message.has_top()) ranking.top = message.top();
  if (message.has_min_positives()) ranking.min_positives = message.min_positives();
  if (message.has_max_negatives()) ranking.max_negatives = message.max_negatives();
  return ranking;
}

void AppendRanked(const Ranked<std::string>& ranked,
                  google::protobuf::RepeatedPtrField<v1::RankedRule>& list) {
  v1::RankedRule& message = *list.Add();
  message.set_rule(ValidUtf8(ranked.rule));
  message.set_rank(list.size());
  EncodeMerit(ranked.merit, *message.mutable_merit());
  if (ranked.runner_up) EncodeMerit(*ranked.runner_up, *message.mutable_runner_up());
  if (ranked.ties) message.set_ties(*ranked.ties);
}

}  // namespace rulecov
