#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "rulecov/v1/data.pb.h"

namespace rulecov {

// Cuts a source into the parts of an upload, one at a time.
class UploadParts {
 public:
  // Refuses a ragged table. `source` must outlive the result.
  static absl::StatusOr<UploadParts> Of(const DataSource& source);

  // Overwrites `part`. The end marker comes last.
  void Next(v1::UploadPart& part);

 private:
  struct Table {
    v1::Rows::Role role;
    const Signature* signature;
    const Rows* rows;
  };

  explicit UploadParts(const ValueTable& values) : values_(&values) {}

  void NextValues(v1::Values& values);
  void NextRows(v1::Rows& rows);

  const ValueTable* values_;
  std::vector<Table> tables_;
  size_t next_value_ = 0;
  size_t next_table_ = 0;
  size_t next_row_ = 0;
};

}  // namespace rulecov
