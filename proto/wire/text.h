#pragma once

#include <string>
#include <string_view>

namespace rulecov {

// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

// The same repair without the quoting: a `string` field of a message may hold nothing else.
std::string ValidUtf8(std::string_view text);

}  // namespace rulecov
