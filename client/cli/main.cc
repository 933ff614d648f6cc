#include <CLI/CLI.hpp>
#include <functional>

#include "client/cli/commands.h"
#include "client/cli/flag_groups.h"
#include "client/cli/messages.h"
#include "core/search/search.h"
#include "server/control/host.h"

namespace rulecov {
namespace {

// The commands and their flags.
class CommandLine {
 public:
  CommandLine() {
    // Requiring one outright would hide that a command was mistyped.
    app_.require_subcommand(0, 1);
    app_.callback([this] {
      if (app_.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
    });
    app_.set_version_flag("--version", RULECOV_VERSION);
    AddScore();
    AddSearch();
    AddMeasure();
    AddExplain();
    AddUpload();
    AddPack();
    AddDatasets();
    AddDelete();
    AddInfo();
    AddLoad();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kExitSuccess : kExitUsage;
    }
    if (result_.ok()) return *result_;
    PrintToStderr("{}\n", Printable(std::string(result_.status().message())));
    return kExitError;
  }

 private:
  CLI::App& AddCommand(const char* name, const char* help,
                       std::function<absl::StatusOr<ExitCode>()> run) {
    return *app_.add_subcommand(name, help)->callback([this, run = std::move(run)] {
      // The service reports limits that are wrong, if the command starts one.
      if (const auto limits = LimitsFor(common_.connection.service); limits.ok()) {
        KeepFreedMemory(limits->threads, limits->memory_bytes);
      }
      result_ = run();
    });
  }

  void AddScore() {
    CLI::App& app = AddCommand("score", "Count the examples that each rule covers", [this] {
      const TaskFiles& task = common_.task;
      RequireFolderOr(task, !task.facts.empty() || !score_.dataset.empty(), "--facts");
      RequireFolderOr(task, !task.rules.empty(), "--rules");
      return RunScore(common_, score_);
    });
    AddTaskFlags(app, common_.task);
    CLI::Option* dataset = AddDatasetFlag(app, score_.dataset)->excludes("DIR", "--facts");
    AddFormatFlag(app, common_.format);
    app.add_flag("--bitsets", score_.settings.want_bitsets, "Also print which examples, in hex");
    for (CLI::Option* flag :
         AddRankingFlags(app, score_.ranking, "Print only the best, in order")) {
      flag->excludes("--bitsets")->each([this](const std::string&) {
        score_.settings.want_lengths = true;
      });
    }
    AddRunFlags(app, score_.settings.work_budget, score_.settings.time_limit, score_.stats);
    AddServerFlags(app, common_.connection, /*required=*/false);
    dataset->needs("--server");
  }

  void AddSearch() {
    CLI::App& app = AddCommand("search", "Find the best single rules", [this] {
      RequireFolderOr(common_.task, !common_.task.facts.empty() || !search_.dataset.empty(),
                      "--facts");
      return RunSearch(common_, search_);
    });
    AddDataFlags(app, common_.task);
    app.get_option("DIR")->description("A folder with bk.pl, exs.pl and perhaps bias.pl");
    CLI::Option* dataset =
        AddDatasetFlag(app, search_.dataset)->excludes("DIR", "--facts", "--examples");
    AddFile(app, "--bias", common_.task.bias,
            "Popper's declarations of predicates, types and bounds");
    app.add_flag("--no-bias", common_.task.no_bias, "Ignore the folder's; try every relation")
        ->excludes("--bias");
    AddCount(app, "--max-body", search_.max_body, "Body atoms [the bias file's, or 6]", 1,
             kMaxBodyAtoms);
    AddCount(app, "--max-vars", search_.max_variables,
             "Variables, with the head's [the bias file's, or 6]", 1, kMaxJoinVariables);
    SearchSettings& settings = search_.settings;
    const auto [top, rank, min_positives, max_negatives] =
        AddRankingFlags(app, settings.ranking, "How many rules to print [10]");
    top->check(CLI::Range(int64_t{1}, int64_t{SearchOptions::kMaxTop}).description(""));
    min_positives->check(
        CLI::Range(int64_t{1}, std::numeric_limits<int64_t>::max()).description(""));
    AddCount(app, "--max-patterns", settings.max_patterns, "Stop after scoring this many", 0);
    AddFormatFlag(app, common_.format);
    AddRunFlags(app, settings.work_budget, settings.time_limit, search_.stats);
    app.get_option("--deadline")->description("Stop after this long, with the best so far");
    AddServerFlags(app, common_.connection, /*required=*/false);
    dataset->needs("--server");
  }

  void AddExplain() {
    CLI::App& app =
        AddCommand("explain", "Print how rules are planned, and where their time goes", [this] {
          RequireFolderOr(common_.task, !common_.task.facts.empty(), "--facts");
          RequireFolderOr(common_.task, !common_.task.rules.empty(), "--rules");
          return RunExplain(common_.task, explain_);
        });
    AddTaskFlags(app, common_.task);
    app.add_option("--rule", explain_.rules, "A rule's number, from 1; may be repeated")
        ->type_name("N")
        ->allow_extra_args(false);
    AddCount(app, "--slowest", explain_.slowest, "How many of the slowest rules to show [5]", 0,
             std::numeric_limits<int32_t>::max())
        ->excludes("--rule");
    AddWorkBudgetFlag(app, explain_.work_budget);
  }

  void AddMeasure() {
    CLI::App& app =
        AddCommand("measure", "Count what each rule predicts on a knowledge graph", [this] {
          if (common_.task.triples.empty() && measure_.dataset.empty())
            throw CLI::RequiredError("--triples");
          return RunMeasure(common_, measure_);
        });
    AddTriplesFlag(app, common_.task);
    AddFile(app, "--rules", common_.task.graph_rules, "AMIE's output, AnyBURL's or Prolog rules")
        ->required();
    CLI::Option* dataset = AddDatasetFlag(app, measure_.dataset)->excludes("--triples");
    MeasureSettings& settings = measure_.settings;
    app.add_flag("--object-identity", settings.object_identity,
                 "Variables differ from each other and from constants, as in AnyBURL");
    AddCount(app, "--cap", settings.cap, "Stop a rule that has more predictions than this", 0);
    AddChoice(app, "--format", measure_.format,
              {{"table", Format::kTable},
               {"tsv", Format::kTsv},
               {"json", Format::kJson},
               {"anyburl", std::nullopt}},
              "How to print [table]");
    AddRunFlags(app, settings.work_budget, settings.time_limit, measure_.stats);
    AddServerFlags(app, common_.connection, /*required=*/false);
    dataset->needs("--server");
  }

  void AddUpload() {
    CLI::App& app = AddCommand("upload", "Store a dataset on a server and print its id", [this] {
      const TaskFiles& task = common_.task;
      RequireFolderOr(task, !task.facts.empty() || !task.examples.empty() || !task.triples.empty(),
                      "--facts");
      return RunUpload(common_);
    });
    AddDataFlags(app, common_.task);
    AddTriplesFlag(app, common_.task);
    AddServerFlags(app, common_.connection, /*required=*/true);
  }

  void AddPack() {
    CLI::App& app =
        AddCommand("pack", "Write files as the API's messages, for other clients", [this] {
          const TaskFiles& task = common_.task;
          RequireFolderOr(task,
                          !task.facts.empty() || !task.examples.empty() || !task.rules.empty() ||
                              !task.triples.empty() || !task.graph_rules.empty() ||
                              !task.bias.empty(),
                          "--facts");
          return RunPack(task);
        });
    AddTaskFlags(app, common_.task);
    AddTriplesFlag(app, common_.task)->excludes("--rules");
    app.get_option("--rules")->excludes("DIR", "--facts", "--examples");
    AddFile(app, "--graph-rules", common_.task.graph_rules, "Rules as `measure` reads them")
        ->excludes("DIR", "--facts", "--examples", "--rules", "--triples");
    AddFile(app, "--bias", common_.task.bias, "A bias file")
        ->excludes("DIR", "--facts", "--examples", "--rules", "--triples", "--graph-rules");
  }

  void AddDatasets() {
    CLI::App& app = AddCommand("datasets", "List a server's datasets, or the tables of one",
                               [this] { return RunDatasets(common_, id_); });
    app.add_option("ID", id_, "A dataset");
    AddFormatFlag(app, common_.format);
    AddServerFlags(app, common_.connection, /*required=*/true);
  }

  void AddDelete() {
    CLI::App& app = AddCommand("delete", "Drop datasets from a server",
                               [this] { return RunDelete(common_, ids_); });
    app.add_option("ID", ids_, "Datasets")->required();
    AddServerFlags(app, common_.connection, /*required=*/true);
  }

  void AddInfo() {
    CLI::App& app = AddCommand("info", "Print the service's limits and devices as JSON",
                               [this] { return RunInfo(common_); });
    AddServerFlags(app, common_.connection, /*required=*/false);
  }

  void AddLoad() {
    CLI::App& app = AddCommand("load", "Put a server under load, and check every answer", [this] {
      RequireFolderOr(common_.task, !common_.task.facts.empty(), "--facts");
      RequireFolderOr(common_.task, !common_.task.rules.empty(), "--rules");
      return RunLoad(common_, load_);
    });
    AddTaskFlags(app, common_.task);
    app.add_option("--clients", load_.clients, "Clients, each with its own connection")
        ->check(CLI::Range(1, 4096))
        ->capture_default_str();
    app.add_option("--rate", load_.rate, "Open loop: offer this many batches a second, no retries")
        ->check(CLI::PositiveNumber);
    AddSeconds(app, "--duration", load_.duration, "How long to send");
    app.add_option("--batch-size", load_.batch_size, "Rules per batch, repeated as needed [all]")
        ->check(CLI::Range(1, 10'000'000));
    AddFormatFlag(app, common_.format);
    AddServerFlags(app, common_.connection, /*required=*/true);
  }

  CLI::App app_{"Tells rule learners which examples each rule covers.", "rulecov"};
  CommonFlags common_;
  ScoreFlags score_;
  SearchFlags search_;
  ExplainFlags explain_;
  MeasureFlags measure_;
  LoadFlags load_;
  std::string id_;
  std::vector<std::string> ids_;
  absl::StatusOr<ExitCode> result_ = kExitSuccess;
};

}  // namespace
}  // namespace rulecov

int main(int argc, char** argv) { return rulecov::CommandLine().Run(argc, argv); }
