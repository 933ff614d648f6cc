#include "core/search/extender.h"

#include <algorithm>

#include "core/base/require.h"

namespace rulecov::search {

void Extender::Start(std::span<const DraftAtom> body) {
  types_.fill(kAnyType);
  std::ranges::copy(vocabulary_.head_types, types_.begin());
  counts_[0] = vocabulary_.head.arity;
  for (const DraftAtom& atom : body) {
    for (uint32_t i = 0; i < atom.arity; ++i) {
      TypeId& type = types_[atom.variables[i]];
      if (type == kAnyType) type = vocabulary_.types[atom.predicate][i];
      counts_[0] = std::max<uint8_t>(counts_[0], atom.variables[i] + 1);
    }
  }
  StartPredicate(0);
}

void Extender::StartPredicate(uint32_t predicate) {
  predicate_ = predicate;
  if (done()) return;
  atom_ = {static_cast<uint16_t>(predicate),
           static_cast<uint8_t>(vocabulary_.relations[predicate].arity)};
  position_ = next_ = 0;
}

bool Extender::Fits(uint32_t variable) const {
  const std::vector<TypeId>& wanted = vocabulary_.types[predicate_];
  if (wanted[position_] == kAnyType) return true;
  if (types_[variable] != kAnyType) return types_[variable] == wanted[position_];
  for (uint32_t i = 0; i < position_; ++i) {
    if (atom_.variables[i] == variable && wanted[i] != wanted[position_]) return false;
  }
  return true;
}

bool Extender::Step() {
  RULECOV_REQUIRE(!done());
  while (true) {
    // A known variable, or the first new one.
    const uint32_t end = std::min<uint32_t>(counts_[position_] + 1, vocabulary_.max_variables);
    while (next_ < end && !Fits(next_)) ++next_;
    if (next_ >= end) break;
    atom_.variables[position_] = next_++;
    counts_[position_ + 1] = std::max<uint8_t>(counts_[position_], next_);
    if (position_ + 1 == atom_.arity) return TouchesKnown(atom_, known());
    ++position_;
    next_ = 0;
  }
  if (position_ == 0) {
    StartPredicate(predicate_ + 1);
  } else {
    next_ = atom_.variables[--position_] + 1;
  }
  return false;
}

}  // namespace rulecov::search
