#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

// The server's log: one JSON object a line, on stderr. Nothing that a client sent belongs in it.
namespace rulecov {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarn, kError, kOff };

struct LogField {
  LogField(const char* name, std::string_view text);
  LogField(const char* name, int64_t number) : name(name), json(std::to_string(number)) {}

  const char* name;
  std::string json;
};

// The log is off until this is called.
void SetLogLevel(LogLevel level);
bool IsLogged(LogLevel level);
void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields = {});

}  // namespace rulecov
