#pragma once

#include "server/service/call.h"

// One function per RPC. service.proto says what each does, and Methods() binds it to its name.
namespace rulecov {

absl::Status HandleUploadDataset(Call& call);
absl::Status HandleGetDataset(Call& call);
absl::Status HandleListDatasets(Call& call);
absl::Status HandleDeleteDataset(Call& call);
absl::Status HandleScore(Call& call);
absl::Status HandleAsk(Call& call);
absl::Status HandleMeasure(Call& call);
absl::Status HandleSearch(Call& call);
absl::Status HandleGetServerInfo(Call& call);
absl::Status HandleDescribeLayout(Call& call);

}  // namespace rulecov
