#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/value.h"
#include "core/syntax/parser.h"

namespace rulecov::syntax {

// The value of a term, or nothing if it holds a variable. Two terms have the same value exactly
// when Prolog finds them identical.
//
// An atom is its bare text. Floats, strings, lists, compound terms and integers beyond 64 bits are
// symbols in canonical spelling: no layout, no operators, and quotes only where needed. An atom
// whose text is another term's symbol, such as '1.0', keeps its quotes.
//
// The result points into the clause or into `scratch`.
std::optional<ValueView> GroundValue(const Parser& parser, const Node& node, std::string& scratch);

// A name as Prolog reads it back: quoted where it must be.
std::string SpellName(std::string_view name);

}  // namespace rulecov::syntax
