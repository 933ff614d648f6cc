#pragma once

#include <CLI/CLI.hpp>
#include <array>
#include <limits>

#include "client/cli/commands.h"
#include "server/process/service_flags.h"

// Flags that several commands share.
namespace rulecov {

// CLI11 would wrap a negative number around.
template <typename Count>
CLI::Option* AddCount(CLI::App& app, const char* name, Count& count, const char* help,
                      int64_t least, int64_t most = std::numeric_limits<int64_t>::max()) {
  return app.add_option_function<int64_t>(
                name, [&count](int64_t given) { count = given; }, help)
      ->type_name("N")
      ->check(CLI::Range(least, most).description(""));
}

inline void AddServerFlags(CLI::App& app, ConnectionFlags& flags, bool required) {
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
  AddSeconds(app, "--connect-for", flags.retry.connect_for,
             "Wait this long for the names to resolve and a server to answer");
  AddSeconds(app, "--retry-for", flags.retry.retry_for,
             "Retry for this long while servers are busy or away");
  if (!required) {
    app.option_defaults()->group("Without --server, the service runs in this process");
    AddServiceFlags(app, flags.service);
  }
  app.option_defaults()->group("Options");
}

inline void AddFormatFlag(CLI::App& app, Format& format) {
  AddChoice(app, "--format", format,
            {{"table", Format::kTable}, {"tsv", Format::kTsv}, {"json", Format::kJson}},
            "How to print [table]");
}

inline void AddDataFlags(CLI::App& app, TaskFiles& task) {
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

inline void AddTaskFlags(CLI::App& app, TaskFiles& task) {
  AddDataFlags(app, task);
  AddFile(app, "--rules", task.rules, "Prolog rules");
}

inline CLI::Option* AddTriplesFlag(CLI::App& app, TaskFiles& task) {
  return app
      .add_option("--triples", task.triples,
                  "Subject, relation and object, tab-separated; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

inline void AddWorkBudgetFlag(CLI::App& app, uint64_t& work_budget) {
  app.add_option_function<double>(
         "--work-budget",
         [&work_budget](double units) { work_budget = static_cast<uint64_t>(units); },
         "Work per rule, in about nanoseconds, such as 1e9 [by the size of the data]")
      ->type_name("UNITS")
      ->check(CLI::Range(1.0, 1e18).description(""));
}

inline void AddRunFlags(CLI::App& app, uint64_t& work_budget, absl::Duration& time_limit,
                        bool& stats) {
  AddWorkBudgetFlag(app, work_budget);
  AddSeconds(app, "--deadline", time_limit, "Rules not answered within this are unfinished");
  app.add_flag("--stats", stats, "End stderr with a JSON line of timings");
}

inline void RequireFolderOr(const TaskFiles& task, bool given, const char* flag) {
  if (task.folder.empty() && !given) throw CLI::RequiredError(std::string("DIR or ") + flag);
}

// Returns them, with --top first.
inline std::array<CLI::Option*, 4> AddRankingFlags(CLI::App& app, Ranking& ranking,
                                                   const char* top_help) {
  return {AddCount(app, "--top", ranking.top, top_help, 1, std::numeric_limits<int32_t>::max()),
          AddChoice(app, "--rank", ranking.order,
                    {{"coverage", Ranking::Order::kCoverage}, {"length", Ranking::Order::kLength}},
                    "Most positives then fewest negatives, or shortest description [coverage]"),
          AddCount(app, "--min-positives", ranking.min_positives,
                   "Rank only rules that cover this many [1]", 0),
          AddCount(app, "--max-negatives", ranking.max_negatives,
                   "Rank only rules that cover no more", 0)};
}

inline CLI::Option* AddDatasetFlag(CLI::App& app, std::string& id) {
  return app.add_option("--dataset", id, "Use a dataset that the server holds")->type_name("ID");
}

}  // namespace rulecov
