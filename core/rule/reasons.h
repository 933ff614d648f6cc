#pragma once

#include "core/base/refusal.h"

// Why a batch of patterns is refused.
namespace rulecov::reason {

inline constexpr Reason kEmptyBatch{"EMPTY_BATCH"};
inline constexpr Reason kEmptyBody{"EMPTY_BODY"};
inline constexpr Reason kTooManyAtoms{"TOO_MANY_ATOMS"};
inline constexpr Reason kTooManyJoinVariables{"TOO_MANY_JOIN_VARIABLES"};
inline constexpr Reason kTooManyComparisons{"TOO_MANY_COMPARISONS"};
inline constexpr Reason kAtomArityTooLarge{"ATOM_ARITY_TOO_LARGE"};
inline constexpr Reason kHeadArityTooLarge{"HEAD_ARITY_TOO_LARGE"};
inline constexpr Reason kReservedBits{"RESERVED_BITS"};
inline constexpr Reason kHeadIndexOutOfRange{"HEAD_INDEX_OUT_OF_RANGE"};
inline constexpr Reason kJoinIndexOutOfRange{"JOIN_INDEX_OUT_OF_RANGE"};
inline constexpr Reason kUnknownSlot{"UNKNOWN_SLOT"};
inline constexpr Reason kArityMismatch{"ARITY_MISMATCH"};
inline constexpr Reason kOffsetOutOfRange{"OFFSET_OUT_OF_RANGE"};
inline constexpr Reason kLengthMismatch{"LENGTH_MISMATCH"};
inline constexpr Reason kInvalidComparison{"INVALID_COMPARISON"};
inline constexpr Reason kUnboundHead{"UNBOUND_HEAD"};
inline constexpr Reason kUnknownRelation{"UNKNOWN_RELATION"};
inline constexpr Reason kUnknownExampleSet{"UNKNOWN_EXAMPLE_SET"};

}  // namespace rulecov::reason
