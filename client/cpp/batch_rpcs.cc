#include "client/cpp/batch_rpcs.h"

#include <algorithm>
#include <functional>

#include "client/cpp/upload_parts.h"
#include "core/base/status_macros.h"

namespace rulecov {

absl::Status ScoreRpc::SetOwnFields(const Settings& settings, Request& request) {
  request.set_want_bitsets(settings.want_bitsets);
  request.set_want_lengths(settings.want_lengths);
  if (settings.examples == nullptr) return absl::OkStatus();
  RULECOV_ASSIGN_OR_RETURN(UploadParts parts,
                           UploadParts::Of(*settings.examples, settings.example_parts));
  do {
    parts.Next(*request.add_examples());
  } while (!request.examples().rbegin()->has_end());
  return absl::OkStatus();
}

bool ScoreRpc::IsWellFormed(const Response& response, const Settings& settings) {
  const int count = response.patterns_size();
  return response.positives_size() == count && response.negatives_size() == count &&
         response.lengths_size() == (settings.want_lengths ? count : 0) &&
         response.bit_lengths_size() == (settings.want_bitsets ? 2 * count : 0) &&
         std::ranges::fold_left(response.bit_lengths(), size_t{0}, std::plus()) ==
             response.bits().size();
}

absl::Status MeasureRpc::SetOwnFields(const Settings& settings, Request& request) {
  request.set_object_identity(settings.object_identity);
  if (settings.cap) request.set_cap(*settings.cap);
  return absl::OkStatus();
}

bool MeasureRpc::IsWellFormed(const Response& response, const Settings& /*settings*/) {
  const int count = response.patterns_size();
  return response.supports_size() == count && response.body_sizes_size() == count &&
         response.pca_body_sizes_size() == count && response.head_sizes_size() == count;
}

}  // namespace rulecov
