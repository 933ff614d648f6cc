#include "server/service/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/wire/text.h"

namespace rulecov {
namespace {

spdlog::level::level_enum SpdlogLevel(LogLevel level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err, spdlog::level::off};
  return kLevels[std::to_underlying(level)];
}

spdlog::logger& Logger() {
  static spdlog::logger logger = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%fZ","level":"%l",%v})",
                     spdlog::pattern_time_type::utc);
    made.set_level(spdlog::level::off);
    return made;
  }();
  return logger;
}

}  // namespace

LogField::LogField(const char* name, std::string_view text) : name(name), json(JsonString(text)) {}

void SetLogLevel(LogLevel level) { Logger().set_level(SpdlogLevel(level)); }

bool IsLogged(LogLevel level) { return Logger().should_log(SpdlogLevel(level)); }

void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields) {
  std::string line = "\"event\":" + JsonString(event);
  for (const LogField& field : fields) absl::StrAppend(&line, ",\"", field.name, "\":", field.json);
  Logger().log(SpdlogLevel(level), spdlog::string_view_t(line));
}

}  // namespace rulecov
