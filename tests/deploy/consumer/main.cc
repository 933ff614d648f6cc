#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "core/base/status_macros.h"

namespace {

std::shared_ptr<const rulecov::DataSource> Plants() {
  auto source = std::make_shared<rulecov::DataSource>();
  const auto add = [&](rulecov::Rows& rows, const std::vector<std::string>& plants) {
    for (const std::string& plant : plants) rows.Append({{source->values.Intern(plant)}});
  };
  add(source->relations[{"thirsty", 1}], {"basil", "fern", "mint"});
  add(source->examples[{"wilts", 1}].positives, {"basil", "fern", "sage"});
  add(source->examples[{"wilts", 1}].negatives, {"cactus", "mint"});
  return source;
}

absl::Status PrintCoverage(const std::string& address) {
  RULECOV_ASSIGN_OR_RETURN(const auto client, rulecov::Client::Connect({.address = address}));
  RULECOV_ASSIGN_OR_RETURN(const auto dataset, client.Upload(Plants()));
  const std::vector<std::string> rules = {"wilts(P) :- thirsty(P)."};
  RULECOV_ASSIGN_OR_RETURN(const auto coverage, client.ScoreAll(dataset, rules));
  for (const auto& counts : coverage.counts) {
    if (!counts) return absl::DeadlineExceededError("a rule is unfinished");
    std::cout << counts->positives << ' ' << counts->negatives << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = PrintCoverage(argc > 1 ? argv[1] : "127.0.0.1:50051");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
