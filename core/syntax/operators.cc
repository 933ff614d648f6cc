#include "core/syntax/operators.h"

#include <initializer_list>

#include "absl/container/flat_hash_map.h"

namespace rulecov::syntax {
namespace {

struct OperatorGroup {
  uint32_t priority;
  std::string_view type;  // As in op/3.
  std::initializer_list<std::string_view> names;
};

class OperatorTable {
 public:
  OperatorTable(std::initializer_list<OperatorGroup> groups) {
    for (const auto& [priority, type, names] : groups) {
      for (const std::string_view name : names) {
        operators_[name] = {priority, type.front() == 'y' ? priority : priority - 1,
                            type.back() == 'y' ? priority : priority - 1};
      }
    }
  }

  const Operator* Find(std::string_view name) const {
    const auto found = operators_.find(name);
    return found == operators_.end() ? nullptr : &found->second;
  }

 private:
  absl::flat_hash_map<std::string_view, Operator> operators_;
};

}  // namespace

const Operator* FindInfix(std::string_view name) {
  static const OperatorTable table = {
      {1200, "xfx", {":-", "-->", "=>"}},
      {1105, "xfy", {"|"}},
      {1100, "xfy", {";"}},
      {1050, "xfy", {"->", "*->"}},
      {1000, "xfy", {","}},
      {800, "xfx", {":="}},
      {700, "xfx", {"=", "\\=", "==", "\\==", "=..", "=@=", "\\=@=", "is", "as", ":<", ">:<"}},
      {700, "xfx", {"<", ">", "=<", ">=", "=:=", "=\\=", "@<", "@>", "@=<", "@>="}},
      {600, "xfy", {":"}},
      {500, "yfx", {"+", "-", "/\\", "\\/"}},
      {400, "yfx", {"*", "/", "//", "<<", ">>", "div", "mod", "rdiv", "rem", "xor"}},
      {200, "xfx", {"**"}},
      {200, "xfy", {"^"}},
  };
  return table.Find(name);
}

const Operator* FindPrefix(std::string_view name) {
  static const OperatorTable table = {
      {1200, "fx", {":-", "?-"}},
      {1150, "fx", {"discontiguous", "dynamic", "initialization", "meta_predicate", "multifile"}},
      {1150, "fx", {"module_transparent", "public", "table", "thread_local", "volatile"}},
      {900, "fy", {"\\+"}},
      {200, "fy", {"+", "-", "\\"}},
      {1, "fx", {"$"}},
  };
  return table.Find(name);
}

}  // namespace rulecov::syntax
