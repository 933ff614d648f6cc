#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/syntax/parser.h"

// The terms to which Prolog gives a meaning of its own.
namespace rulecov::syntax {

// Says what a term is, such as "a disjunction", if it cannot name a stored relation. Built-ins with
// plain names, such as succ/2, can: tasks define them, and an undefined one is an unknown relation.
std::optional<std::string_view> ReservedAs(const Node& node);

// Returns the relations that the goal of a directive declares. Refuses a goal that could change
// what the file means.
absl::StatusOr<std::vector<Signature>> ReadDirective(const Parser& parser, const Node& goal);

}  // namespace rulecov::syntax
