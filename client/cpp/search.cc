#include "proto/wire/search.h"

#include "client/cpp/dataset_call.h"
#include "client/cpp/retry.h"
#include "proto/wire/protocol.h"

namespace rulecov {

absl::StatusOr<v1::SearchResponse> Client::Search(const DatasetHandle& dataset,
                                                  const SearchSettings& settings,
                                                  SearchSink on_progress) const {
  v1::SearchRequest wanted;
  wanted.set_dataset_id(dataset.id);
  wanted.set_can_upload(dataset.source != nullptr);
  *wanted.mutable_space() = EncodeSpace(settings.space);
  *wanted.mutable_ranking() = EncodeRanking(settings.ranking);
  if (settings.max_patterns) wanted.set_max_patterns(*settings.max_patterns);
  wanted.set_work_budget(settings.work_budget);

  const absl::Time time_limit_end = absl::Now() + settings.time_limit;
  Retry retry(*transport_, retry_.retry_for, settings.deadline, settings.stop, time_limit_end);
  v1::SearchResponse furthest;
  absl::Status sink_status;
  // A search that is tried again starts over, and is heard of again once it has caught up.
  const auto on_state = [&](v1::SearchResponse& state) {
    if (state.scored() < furthest.scored()) {
      if (state.end() != v1::SearchResponse::END_UNSPECIFIED) furthest.set_end(state.end());
      return absl::OkStatus();
    }
    retry.NoteProgress();
    furthest.Swap(&state);
    if (furthest.end() == v1::SearchResponse::END_UNSPECIFIED) sink_status = on_progress(furthest);
    return sink_status;
  };
  while (true) {
    v1::SearchRequest request = wanted;
    SetTimeLimit(time_limit_end, request);
    absl::Status status = CallOnDataset<v1::SearchResponse>(
        *transport_, method::kSearch, dataset, request, settings.deadline, settings.stop, on_state);
    RULECOV_RETURN_IF_ERROR(sink_status);
    if (furthest.end() != v1::SearchResponse::END_UNSPECIFIED) return furthest;
    if (status.ok()) return BrokenResults();
    if (retry.WaitAfter(status)) continue;
    if (!retry.out_of_time()) return status;
    furthest.set_end(v1::SearchResponse::END_DEADLINE);
    return furthest;
  }
}

}  // namespace rulecov
