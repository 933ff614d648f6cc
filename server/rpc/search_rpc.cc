#include <map>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/search/search.h"
#include "core/syntax/builtins.h"
#include "core/syntax/spelling.h"
#include "proto/wire/search.h"
#include "proto/wire/text.h"
#include "server/rpc/handlers.h"
#include "server/upload/datasets.h"

namespace rulecov {
namespace {

constexpr absl::Duration kProgressInterval = absl::Milliseconds(250);

// A search makes no constants.
void AppendAtomText(std::string* text, const Atom& atom) {
  const auto append_variable = [](std::string* out, const Term& term) {
    absl::StrAppend(out, "V", std::get<Variable>(term).id);
  };
  absl::StrAppend(text, syntax::SpellName(atom.relation), "(",
                  absl::StrJoin(atom.terms, ",", append_variable), ")");
}

std::string TextOf(Pattern rule) {
  if (rule.head.relation.empty()) rule.head.relation = "f";
  std::string text;
  AppendAtomText(&text, rule.head);
  return absl::StrCat(text, ":- ", absl::StrJoin(rule.body, ",", AppendAtomText), ".");
}

// A rule's text must mean what was scored, which dif(V0,V1) over a table named dif would not.
absl::Status CheckWritable(const Signature& relation) {
  const auto reserved = syntax::ReservedAs({.kind = syntax::NodeKind::kCompound,
                                            .arity = relation.arity,
                                            .value = std::string_view(relation.name)});
  if (!reserved || relation.arity == 0) return absl::OkStatus();
  return Refuse(reason::kInvalidSearch,
                absl::StrCat("in a rule, ", relation.ToString(), " is ", std::string(*reserved),
                             "; rename that relation, or give a bias without it"));
}

absl::Status CheckWritable(const SearchSpace& space, const Dataset& dataset) {
  for (const Predicate& predicate : space.body) {
    RULECOV_RETURN_IF_ERROR(CheckWritable(predicate.signature));
  }
  if (!space.body.empty()) return absl::OkStatus();
  for (const Signature& relation : std::views::keys(dataset.relations())) {
    RULECOV_RETURN_IF_ERROR(CheckWritable(relation));
  }
  return absl::OkStatus();
}

v1::SearchResponse::End EncodeEnd(SearchEnd end) {
  switch (end) {
    case SearchEnd::kProvenBest:
      return v1::SearchResponse::END_PROVEN_BEST;
    case SearchEnd::kDeadline:
      return v1::SearchResponse::END_DEADLINE;
    case SearchEnd::kCap:
      return v1::SearchResponse::END_CAP;
    case SearchEnd::kUnfinished:
      return v1::SearchResponse::END_UNFINISHED;
    case SearchEnd::kRunning:
      break;
  }
  return v1::SearchResponse::END_UNSPECIFIED;
}

v1::SearchResponse EncodeReport(const SearchReport& report) {
  v1::SearchResponse response;
  response.set_end(EncodeEnd(report.end));
  for (const Ranked<Pattern>& entry : report.best) {
    AppendRanked({TextOf(entry.rule), entry.merit, entry.runner_up, entry.ties},
                 *response.mutable_best());
  }
  response.set_body_size(report.body_size);
  response.set_scored(report.scored);
  response.set_pruned(report.pruned);
  response.set_unfinished(report.unfinished);
  for (const Signature& relation : report.missing_relations) {
    response.add_missing_relations(relation.ToString());
  }
  for (const auto& [backend, rules] : report.rules_by_backend) response.add_backends(backend);
  return response;
}

}  // namespace

absl::Status HandleSearch(Call& call) {
  v1::SearchRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  RULECOV_ASSIGN_OR_RETURN(const Catalog::Lease lease,
                           LeaseDataset<v1::SearchResponse>(call, request));
  Reservation memory(call.memory(), MemoryUse::kRequests);
  // The space is copied three times on its way to the job.
  RULECOV_RETURN_IF_ERROR(memory.Grow(3 * request.space().SpaceUsedLong()));
  SearchOptions options{.space = DecodeSpace(request.space()),
                        .scoring = call.AdoptLimits(request, call.arrived())};
  RULECOV_ASSIGN_OR_RETURN(options.ranking, DecodeRanking(request.ranking()));
  RULECOV_RETURN_IF_ERROR(CheckWritable(options.space, *lease->dataset));
  if (request.has_max_patterns()) options.max_patterns = request.max_patterns();
  RULECOV_RETURN_IF_ERROR(memory.Grow(SearchJob::MostBytes(*lease->dataset, options)));
  RULECOV_ASSIGN_OR_RETURN(const auto job,
                           SearchJob::Start(call.service().backend(), lease->dataset, options));

  std::map<std::string, uint64_t> counted;
  for (absl::Time reported = absl::Now(); true; reported = absl::Now()) {
    while (!job->done() && absl::Now() - reported < kProgressInterval) {
      RULECOV_RETURN_IF_ERROR(call.Compute([&] { return job->Next(kTimeSlice); }));
    }
    const SearchReport report = job->Report();
    for (const auto& [backend, rules] : report.rules_by_backend) {
      call.service().metrics().CountRules(backend, rules - std::exchange(counted[backend], rules),
                                          0);
    }
    v1::SearchResponse response = EncodeReport(report);
    if (job->done()) return call.WriteLast(response);
    RULECOV_RETURN_IF_ERROR(call.Write(response));
  }
}

}  // namespace rulecov
