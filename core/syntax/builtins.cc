#include "core/syntax/builtins.h"

#include <algorithm>
#include <initializer_list>

#include "core/base/status_macros.h"

namespace rulecov::syntax {
namespace {

bool IsAnyOf(const Node& node, uint32_t arity, std::initializer_list<std::string_view> names) {
  return node.arity == arity && node.IsCallable() && std::ranges::contains(names, node.name());
}

absl::Status Declare(const Parser& parser, const Node& node, std::vector<Signature>& declared) {
  const std::span<const Node> parts = parser.Children(node);
  if (node.Is(",", 2) || node.kind == NodeKind::kList) {
    for (const Node& part : parts) RULECOV_RETURN_IF_ERROR(Declare(parser, part, declared));
    return absl::OkStatus();
  }
  if (node.value == ValueView(std::string_view("[]"))) return absl::OkStatus();
  const int64_t* arity = node.Is("/", 2) ? std::get_if<int64_t>(&parts[1].value) : nullptr;
  if (arity == nullptr || *arity < 0 || *arity > INT32_MAX || parts[0].kind != NodeKind::kAtom) {
    return parser.Unsupported(node, "is not of the form name/arity");
  }
  declared.push_back({std::string(parts[0].name()), static_cast<uint32_t>(*arity)});
  return absl::OkStatus();
}

bool IsHarmless(const Parser& parser, const Node& goal) {
  if (IsAnyOf(goal, 1, {"style_check", "table"}) || goal.Is("module", 2)) return true;
  if (goal.arity == 0) return goal.Is("true", 0);
  const Node& first = parser.Children(goal).front();
  if (IsAnyOf(goal, 1, {"use_module", "ensure_loaded"}) || goal.Is("use_module", 2)) {
    return first.Is("library", 1);
  }
  if (goal.Is("encoding", 1)) return first.Is("utf8", 0);
  if (!goal.Is("set_prolog_flag", 2)) return false;
  const Node& setting = parser.Children(goal).back();
  return IsAnyOf(first, 0,
                 {"debug", "discontiguous_warnings", "generate_debug_info", "optimise",
                  "single_var_warnings", "stack_limit", "table_space", "unknown", "verbose",
                  "verbose_load"}) ||
         (first.Is("double_quotes", 0) && setting.Is("string", 0)) ||
         (first.Is("encoding", 0) && setting.Is("utf8", 0));
}

absl::Status RunDirective(const Parser& parser, const Node& goal,
                          std::vector<Signature>& declared) {
  const std::span<const Node> parts = parser.Children(goal);
  if (goal.Is(",", 2)) {
    RULECOV_RETURN_IF_ERROR(RunDirective(parser, parts[0], declared));
    return RunDirective(parser, parts[1], declared);
  }
  if (IsAnyOf(goal, 1, {"dynamic", "discontiguous", "multifile"})) {
    return Declare(parser, parts[0], declared);
  }
  if (IsHarmless(parser, goal)) return absl::OkStatus();
  if (goal.kind == NodeKind::kList ||
      IsAnyOf(goal, 1, {"include", "consult", "ensure_loaded", "use_module"})) {
    return parser.Unsupported(goal, "loads another file, which is not supported; join the files");
  }
  return parser.Unsupported(goal, "is a directive that could change what the file means");
}

}  // namespace

std::optional<std::string_view> ReservedAs(const Node& node) {
  if (node.kind == NodeKind::kVariable) return "a variable";
  if (node.kind == NodeKind::kList) return "a list";
  if (!node.IsCallable()) return "a value";
  if (node.Is("is", 2)) return "arithmetic";
  if (node.Is("not", 1)) return "a negation";
  if (node.Is("dif", 2)) return "an inequality";
  if (!node.name().empty() && DigitValue(node.name().front()) < 36) return std::nullopt;
  if (IsAnyOf(node, 2, {"<", ">", "=<", ">=", "=:=", "=\\="})) return "arithmetic";
  if (IsAnyOf(node, 2,
              {"=", "\\=", "==", "\\==", "=..", "=@=", "\\=@=", "@<", "@>", "@=<", "@>="})) {
    return "a built-in comparison";
  }
  if (IsAnyOf(node, 2, {":-", "-->", "=>"})) return "a rule";
  if (IsAnyOf(node, 1, {":-", "?-"})) return "a directive";
  if (IsAnyOf(node, 2, {";", "|"})) return "a disjunction";
  if (IsAnyOf(node, 2, {"->", "*->"})) return "a conditional";
  if (node.Is(",", 2)) return "a conjunction";
  if (node.Is(":", 2)) return "qualified by a module";
  if (node.Is("\\+", 1)) return "a negation";
  if (node.Is("!", 0)) return "a cut";
  return std::nullopt;
}

absl::StatusOr<std::vector<Signature>> ReadDirective(const Parser& parser, const Node& goal) {
  std::vector<Signature> declared;
  RULECOV_RETURN_IF_ERROR(RunDirective(parser, goal, declared));
  return declared;
}

}  // namespace rulecov::syntax
