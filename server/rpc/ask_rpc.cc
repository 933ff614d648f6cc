#include "absl/container/flat_hash_map.h"
#include "rulecov/v1/ask.pb.h"
#include "server/control/reasons.h"
#include "server/rpc/handlers.h"
#include "server/rpc/patterns.h"
#include "server/rpc/question_set.h"
#include "server/upload/datasets.h"

namespace rulecov {
namespace {

using Aliases = absl::flat_hash_map<std::string, std::string>;

// One message of questions, from its arrival to its answers.
class Round {
 public:
  Round(Call& call, const v1::AskRequest& request, const Catalog::Lease& lease,
        const Aliases& aliases)
      : call_(call),
        request_(request),
        lease_(lease),
        aliases_(aliases),
        memory_(call.memory(), MemoryUse::kRequests) {}

  absl::Status Run() && {
    do {
      RULECOV_RETURN_IF_ERROR(call_.Compute([&] { return TakeTurn(); }));
    } while (!jobs_.empty());
    v1::AskResponse response;
    std::move(*questions_).WriteAnswers(response);
    return call_.Write(response);
  }

 private:
  // Most messages are answered in their first turn.
  absl::Status TakeTurn() {
    if (batch_ == nullptr) RULECOV_RETURN_IF_ERROR(Start());
    while (!jobs_.empty()) {
      RULECOV_ASSIGN_OR_RETURN(ResultChunk chunk, jobs_.front()->Next(kTimeSlice));
      call_.service().metrics().CountRules(chunk.backend, chunk.rules.size(),
                                           chunk.unfinished.size());
      questions_->Add(std::move(chunk));
      if (!jobs_.front()->done()) {
        // Or a hard rule in one job could use up the time of the other.
        std::swap(jobs_.front(), jobs_.back());
        break;
      }
      jobs_.erase(jobs_.begin());
    }
    return absl::OkStatus();
  }

  absl::Status Start() {
    RULECOV_ASSIGN_OR_RETURN(FlatBatch flat,
                             ReadPatterns(request_.batch(), request_.rules(), memory_));
    for (Signature& relation : flat.relations) {
      if (const auto alias = aliases_.find(relation.name); alias != aliases_.end()) {
        RULECOV_RETURN_IF_ERROR(memory_.Grow(alias->second.size()));
        relation.name = alias->second;
      }
    }
    RULECOV_ASSIGN_OR_RETURN(batch_, CheckedBatch::Check(std::move(flat), lease_->dataset));
    questions_.emplace(request_.questions(), *batch_);
    RULECOV_ASSIGN_OR_RETURN(
        const std::vector<ScoreOptions> plan,
        questions_->Plan(limits_, call_.service().limits().max_message_bytes, memory_));
    for (const ScoreOptions& options : plan) {
      jobs_.push_back(call_.service().backend().Start(batch_, options));
    }
    return absl::OkStatus();
  }

  Call& call_;
  const v1::AskRequest& request_;
  const Catalog::Lease& lease_;
  const Aliases& aliases_;
  const ScoreOptions limits_ = call_.AdoptLimits(request_, absl::Now());
  Reservation memory_;
  std::shared_ptr<const CheckedBatch> batch_;
  std::optional<QuestionSet> questions_;
  std::vector<std::unique_ptr<ScoreJob>> jobs_;  // Those not yet done: at most two.
};

absl::StatusOr<Aliases> ReadAliases(const v1::AskRequest& request, Reservation& memory) {
  Aliases aliases;
  for (const auto& [alias, name] : request.aliases()) {
    RULECOV_RETURN_IF_ERROR(
        memory.Grow(2 * sizeof(Aliases::value_type) + alias.size() + name.size()));
    aliases.emplace(alias, name);
  }
  return aliases;
}

}  // namespace

absl::Status HandleAsk(Call& call) {
  v1::AskRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  RULECOV_ASSIGN_OR_RETURN(const Catalog::Lease lease,
                           LeaseDataset<v1::AskResponse>(call, request));
  Reservation alias_memory(call.memory(), MemoryUse::kRequests);
  RULECOV_ASSIGN_OR_RETURN(const Aliases aliases, ReadAliases(request, alias_memory));
  while (true) {
    RULECOV_RETURN_IF_ERROR(Round(call, request, lease, aliases).Run());
    // An idle stream holds no message.
    call.Discard(request);
    RULECOV_ASSIGN_OR_RETURN(const bool has_more, call.ReadOrEnd(request));
    if (!has_more) return absl::OkStatus();
    if (call.service().admission().draining()) {
      return Refuse(reason::kDraining, "the server is shutting down");
    }
  }
}

}  // namespace rulecov
