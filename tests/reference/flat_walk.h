#pragma once

#include <cstdint>

#include "core/store/rule.h"

// The plain flat walk, for host and device: iterative backtracking over whole relations in the
// order written, with no index. It is the reference that tuned paths are checked and timed against.
namespace rulecov {

// A relation as one column-major buffer.
struct FlatRelation {
  const ValueId* cells;
  uint32_t rows;
  uint32_t arity;

  RULECOV_HOST_DEVICE ValueId At(uint32_t row, uint32_t column) const {
    return cells[uint64_t{column} * rows + row];
  }
};

struct FlatAtom {
  FlatRelation relation;
  Argument arguments[kMaxAtomArity];
};

// A checked rule in fixed space: its positive atoms, then its negated ones.
struct FlatRule {
  uint32_t head_arity;
  uint32_t positive_count;
  uint32_t atom_count;
  uint32_t comparison_count;
  FlatAtom atoms[kMaxBodyAtoms];
  Comparison comparisons[kMaxComparisons];
};

class FlatWalk {
 public:
  RULECOV_HOST_DEVICE explicit FlatWalk(const FlatRule& rule) : rule_(rule) {}

  // Argument i of the example is `example[i * stride]`.
  RULECOV_HOST_DEVICE bool Covers(const ValueId* example, uint64_t stride) {
    for (uint32_t i = 0; i < rule_.head_arity; ++i) values_[i] = example[i * stride];
    bound_ = (uint64_t{1} << rule_.head_arity) - 1;
    uint32_t depth = 0;
    cursors_[0] = 0;
    while (true) {
      if (depth == rule_.positive_count) {
        if (PassesTests()) return true;
      } else if (BindNextRow(rule_.atoms[depth], cursors_[depth], newly_bound_[depth])) {
        cursors_[++depth] = 0;
        continue;
      }
      if (depth == 0) return false;
      bound_ &= ~newly_bound_[--depth];
    }
  }

 private:
  RULECOV_HOST_DEVICE ValueId ValueOf(Argument argument) const {
    return IsConstant(argument) ? ConstantOf(argument) : values_[argument];
  }

  RULECOV_HOST_DEVICE bool BindNextRow(const FlatAtom& atom, uint32_t& cursor, uint64_t& fresh) {
    while (cursor < atom.relation.rows) {
      const uint32_t row = cursor++;
      fresh = 0;
      uint32_t column = 0;
      for (; column < atom.relation.arity; ++column) {
        const Argument argument = atom.arguments[column];
        if (!IsConstant(argument) && ((bound_ | fresh) >> argument & 1) == 0) {
          values_[argument] = atom.relation.At(row, column);
          fresh |= uint64_t{1} << argument;
        } else if (ValueOf(argument) != atom.relation.At(row, column)) {
          break;
        }
      }
      if (column < atom.relation.arity) continue;
      bound_ |= fresh;
      return true;
    }
    return false;
  }

  RULECOV_HOST_DEVICE bool PassesTests() {
    for (uint32_t i = 0; i < rule_.comparison_count; ++i) {
      const Comparison& comparison = rule_.comparisons[i];
      if ((ValueOf(comparison.left) == ValueOf(comparison.right)) != comparison.equal) return false;
    }
    for (uint32_t i = rule_.positive_count; i < rule_.atom_count; ++i) {
      uint32_t cursor = 0;
      uint64_t locals = 0;
      if (BindNextRow(rule_.atoms[i], cursor, locals)) {
        bound_ &= ~locals;
        return false;
      }
    }
    return true;
  }

  const FlatRule& rule_;
  uint64_t bound_ = 0;
  ValueId values_[kFirstJoin + kMaxJoinVariables];
  uint32_t cursors_[kMaxBodyAtoms + 1];
  uint64_t newly_bound_[kMaxBodyAtoms];
};

}  // namespace rulecov
