#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>

#include "client/cli/commands.h"
#include "server/control/host.h"
#include "server/main/service_flags.h"

namespace rulecov {
namespace {

void AddServerFlags(CLI::App& app, ConnectionFlags& flags, bool required) {
  app.option_defaults()->group("Server");
  ChannelOptions& channel = flags.channel;
  app.add_option("--server", channel.address, "HOST:PORT, several joined by commas, or unix:PATH")
      ->type_name("ADDR")
      ->required(required)
      ->check([](const std::string& address) { return address.empty() ? "it is empty" : ""; });
  AddFile(app, "--token-file", flags.token_file, "Send the first token in this file");
  app.add_flag("--tls", channel.tls, "Use TLS; the other --tls flags imply it");
  AddFile(app, "--tls-ca", channel.tls_ca, "Trust this CA [the system's]");
  AddFile(app, "--tls-cert", channel.tls_cert, "The client's certificate chain, as PEM");
  AddFile(app, "--tls-key", channel.tls_key, "Its private key");
  app.add_option("--tls-server-name", channel.tls_server_name, "The name in its certificate")
      ->type_name("NAME");
  AddSeconds(app, "--retry-for", flags.retry.retry_for,
             "Retry for this long while servers are busy or away");
  if (!required) {
    app.option_defaults()->group("Without --server, the service runs in this process");
    AddServiceFlags(app, flags.service);
  }
  app.option_defaults()->group("Options");
}

void AddFormatFlag(CLI::App& app, Format& format) {
  AddChoice(app, "--format", format,
            {{"table", Format::kTable}, {"tsv", Format::kTsv}, {"json", Format::kJson}},
            "How to print [table]");
}

void AddDataFlags(CLI::App& app, TaskFlags& task) {
  app.add_option("DIR", task.folder, "A folder with bk.pl, exs.pl and rules.pl")
      ->type_name("")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  app.add_option("--facts", task.facts, "Prolog, CSV or TSV, or a folder of them; may be repeated")
      ->type_name("PATH")
      ->allow_extra_args(false);
  app.add_option("--examples", task.examples, "The same, for examples")
      ->type_name("PATH")
      ->allow_extra_args(false);
  app.add_flag_callback(
      "--header", [&task] { task.table.header = true; }, "Tables start with a row of column names");
  app.add_flag_callback(
         "--no-header", [&task] { task.table.header = false; }, "They do not")
      ->excludes("--header");
  const auto set_separator = [&task](const std::string& text) {
    const bool tab = text == "\\t" || text == "tab";
    if (!tab && text.size() != 1) throw CLI::ValidationError("--separator", "not one character");
    task.table.separator = tab ? '\t' : text.front();
  };
  app.add_option_function<std::string>("--separator", set_separator, "Between a table's cells")
      ->type_name("CHAR");
}

void AddTaskFlags(CLI::App& app, TaskFlags& task) {
  AddDataFlags(app, task);
  AddFile(app, "--rules", task.rules, "Prolog rules");
}

CLI::Option* AddTriplesFlag(CLI::App& app, TaskFlags& task) {
  return app
      .add_option("--triples", task.triples,
                  "Subject, relation and object, tab-separated; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void AddRunFlags(CLI::App& app, uint64_t& work_budget, absl::Duration& time_limit, bool& stats) {
  app.add_option_function<double>(
         "--work-budget",
         [&work_budget](double units) { work_budget = static_cast<uint64_t>(units); },
         "Work per rule, in about nanoseconds, such as 1e9 [by the size of the data]")
      ->type_name("UNITS")
      ->check(CLI::Range(1.0, 1e18).description(""));
  AddSeconds(app, "--deadline", time_limit, "Rules not answered within this are unfinished");
  app.add_flag("--stats", stats, "End stderr with a JSON line of timings");
}

void RequireFolderOr(const TaskFlags& task, bool given, const char* flag) {
  if (task.folder.empty() && !given) throw CLI::RequiredError(std::string("DIR or ") + flag);
}

// The commands and their flags.
class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", RULECOV_VERSION);
    AddScore();
    AddMeasure();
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
    std::cerr << Printable(std::string(result_.status().message())) << '\n';
    return kExitError;
  }

 private:
  CLI::App& AddCommand(const char* name, const char* help,
                       std::function<absl::StatusOr<ExitCode>()> run) {
    return *app_.add_subcommand(name, help)->callback([this, run = std::move(run)] {
      KeepFreedMemory(common_.connection.service.threads.value_or(ReadHostLimits().cores));
      result_ = run();
    });
  }

  void AddScore() {
    CLI::App& app = AddCommand("score", "Count the examples that each rule covers", [this] {
      const TaskFlags& task = common_.task;
      RequireFolderOr(task, !task.facts.empty() || !score_.dataset.empty(), "--facts");
      RequireFolderOr(task, !task.rules.empty(), "--rules");
      return RunScore(common_, score_);
    });
    AddTaskFlags(app, common_.task);
    CLI::Option* dataset =
        app.add_option("--dataset", score_.dataset, "Use a dataset that the server holds")
            ->type_name("ID")
            ->excludes("DIR", "--facts");
    AddFormatFlag(app, common_.format);
    app.add_flag("--bitsets", score_.settings.want_bitsets, "Also print which examples, in hex");
    AddRunFlags(app, score_.settings.work_budget, score_.settings.time_limit, score_.stats);
    AddServerFlags(app, common_.connection, /*required=*/false);
    dataset->needs("--server");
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
    CLI::Option* dataset =
        app.add_option("--dataset", measure_.dataset, "Use a dataset that the server holds")
            ->type_name("ID")
            ->excludes("--triples");
    MeasureSettings& settings = measure_.settings;
    app.add_flag("--object-identity", settings.object_identity,
                 "Variables differ from each other and from constants, as in AnyBURL");
    app.add_option_function<uint64_t>(
           "--cap", [&settings](uint64_t cap) { settings.cap = cap; },
           "Stop a rule that has more predictions than this")
        ->type_name("N")
        ->check(CLI::Range(0.0, 1e19).description(""));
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
      const TaskFlags& task = common_.task;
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
          const TaskFlags& task = common_.task;
          RequireFolderOr(task,
                          !task.facts.empty() || !task.examples.empty() || !task.rules.empty() ||
                              !task.triples.empty() || !task.graph_rules.empty(),
                          "--facts");
          return RunPack(task);
        });
    AddTaskFlags(app, common_.task);
    AddTriplesFlag(app, common_.task)->excludes("--rules");
    app.get_option("--rules")->excludes("DIR", "--facts", "--examples");
    AddFile(app, "--graph-rules", common_.task.graph_rules, "Rules as `measure` reads them")
        ->excludes("DIR", "--facts", "--examples", "--rules", "--triples");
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
  MeasureFlags measure_;
  LoadFlags load_;
  std::string id_;
  std::vector<std::string> ids_;
  absl::StatusOr<ExitCode> result_ = kExitSuccess;
};

}  // namespace
}  // namespace rulecov

int main(int argc, char** argv) { return rulecov::CommandLine().Run(argc, argv); }
