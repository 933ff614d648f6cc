#pragma once

#include "absl/container/flat_hash_map.h"
#include "core/plan/body.h"

namespace rulecov {

// Wide relations often repeat what another column already tells: each fact about an atom of a
// molecule names the molecule too. That ties a whole body into one cycle. Where the data shows that
// agreeing on one variable implies agreeing on the other, the copy becomes a variable of its own,
// and a tree is left.
//   atom(M,A), bond(M,A,B), atom(M,B)  ->  atom(M,A), bond(_,A,B), atom(_,B)
class ContextRemover {
 public:
  explicit ContextRemover(Workbench& bench) : bench_(bench), body_(bench.body) {}

  void Run();

 private:
  // Two columns of a stored relation or an example set.
  struct ColumnPair {
    std::span<const ValueId> keys;
    std::span<const ValueId> contexts;
    uint64_t name;
  };

  void Remove(uint32_t context, VariableMask& used);
  bool IsImplied(const Factor& factor, uint32_t context);
  bool Agree(const ColumnPair& known, const ColumnPair& other);

  Workbench& bench_;
  Body& body_;
  FactorList witnesses_;  // Factors, as first written, that are sure to hold with the context.
  Charge charge_{bench_.executor.memory()};
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, bool> agreements_;
};

}  // namespace rulecov
