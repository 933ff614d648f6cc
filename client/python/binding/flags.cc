#include "client/python/binding/flags.h"

#include "server/process/service_flags.h"

namespace rulecov::python {

absl::StatusOr<ServiceOptions> ParseServiceFlags(const std::vector<std::string>& flags) {
  ServiceOptions options;
  try {
    CLI::App app;
    app.set_help_flag();
    AddServiceFlags(app, options);
    // It takes them from the back.
    app.parse(std::vector<std::string>(flags.rbegin(), flags.rend()));
  } catch (const CLI::Error& error) {
    return absl::InvalidArgumentError(error.what());
  }
  return options;
}

}  // namespace rulecov::python
