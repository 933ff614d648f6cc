#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "rulecov/v1/data.pb.h"

namespace rulecov {

// Parts that follow those of a source, such as tensors, whose coded cells are ids of its values. A
// view is a buffer of the tensor before it, which travels in chunks; it must outlive the parts.
using ReadyParts = std::vector<std::variant<v1::UploadPart, std::string_view>>;

// Cuts a source into the parts of an upload, one at a time.
class UploadParts {
 public:
  // Refuses a ragged table. `source` and `ready` must outlive the result.
  static absl::StatusOr<UploadParts> Of(const DataSource& source,
                                        const ReadyParts* ready = nullptr);

  // Overwrites `part`. The end marker comes last.
  void Next(v1::UploadPart& part);

 private:
  struct Table {
    v1::Rows::Role role;
    const Signature* signature;
    const Rows* rows;
  };

  UploadParts(const ValueTable& values, const ReadyParts* ready)
      : values_(&values), ready_(ready) {}

  void NextValues(v1::Values& values);
  void NextRows(v1::Rows& rows);
  void NextReady(v1::UploadPart& part);

  const ValueTable* values_;
  const ReadyParts* ready_;
  std::vector<Table> tables_;
  size_t next_value_ = 0;
  size_t next_table_ = 0;
  size_t next_row_ = 0;
  size_t next_ready_ = 0;
  size_t next_byte_ = 0;
};

}  // namespace rulecov
