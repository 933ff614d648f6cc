#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/service/service.h"

namespace rulecov {

// Runs an Ask call of one encoded message on this thread, since waking another takes longer than
// most questions do. Nothing can interrupt it, so it soon gives up. Then, and after a refusal, it
// returns nothing.
std::optional<std::string> AskBriefly(Service& service, std::string_view request);

}  // namespace rulecov
