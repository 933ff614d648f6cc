// Usage: flat-walk FOLDER POSITIONS
//
// A peer, as peers.py describes: scores rules by the flat scan walk, with no index and no plan.

#include <ctime>
#include <fstream>
#include <iostream>

#include "client/readers/task_files.h"
#include "core/base/status_macros.h"
#include "tests/reference/flat_scorer.h"

namespace rulecov {
namespace {

void EndLine() {
  std::cout << std::fixed << 1.0 * std::clock() / CLOCKS_PER_SEC << '\n' << std::flush;
}

absl::Status Score(const std::filesystem::path& folder, std::ifstream positions) {
  if (!positions) return absl::NotFoundError("cannot read the positions");
  DataSource source;
  RULECOV_RETURN_IF_ERROR(ReadFacts(folder / "bk.pl", {}, source));
  RULECOV_RETURN_IF_ERROR(ReadExamples(folder / "exs.pl", {}, source));
  RULECOV_ASSIGN_OR_RETURN(FlatRules rules, ReadRules(folder / "rules.pl"));
  RULECOV_ASSIGN_OR_RETURN(auto dataset, Dataset::Build(std::move(source)));
  RULECOV_ASSIGN_OR_RETURN(const auto batch,
                           CheckedBatch::Check(std::move(rules.batch), std::move(dataset)));
  EndLine();
  for (size_t rule = 0; positions >> rule;) {
    if (rule >= batch->size()) return absl::OutOfRangeError("a position is past the last rule");
    const CoverageCounts counts = FlatCoverage(*batch, rule);
    std::cout << counts.positives << ' ' << counts.negatives << ' ';
    EndLine();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace rulecov

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: flat-walk FOLDER POSITIONS\n";
    return 2;
  }
  const absl::Status status = rulecov::Score(argv[1], std::ifstream(argv[2]));
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
