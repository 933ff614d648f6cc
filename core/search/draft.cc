#include "core/search/draft.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rulecov::search {
namespace {

// One more than the latest known variable of the atom, or 0 if it has none.
uint32_t Reach(const DraftAtom& atom, uint32_t known) {
  uint32_t reach = 0;
  for (const uint32_t variable : atom.arguments()) {
    reach = std::max(reach, variable < known ? variable + 1 : 0);
  }
  return reach;
}

// The numbers that a body's variables get when its atoms are read in some order.
class Renaming {
 public:
  explicit Renaming(uint32_t known) : count_(known) {
    numbers_.fill(kUnnamed);
    std::iota(numbers_.begin(), numbers_.begin() + known, 0);
  }

  uint32_t count() const { return count_; }

  uint32_t ReachOf(const DraftAtom& atom) const {
    uint32_t reach = 0;
    for (const uint8_t variable : atom.arguments()) {
      reach = std::max<uint32_t>(reach, static_cast<uint8_t>(numbers_[variable] + 1));
    }
    return reach;
  }

  DraftAtom Read(DraftAtom atom) {
    for (uint32_t i = 0; i < atom.arity; ++i) {
      uint8_t& number = numbers_[atom.variables[i]];
      if (number == kUnnamed) number = count_++;
      atom.variables[i] = number;
    }
    return atom;
  }

 private:
  static constexpr uint8_t kUnnamed = 0xFF;

  std::array<uint8_t, kMaxVariables> numbers_;
  uint8_t count_;
};

// Compares a body with the orders of its atoms that go on from `position` with those in `unread`.
// Returns less if some such order is less, else equal if one is found to be the same body.
std::strong_ordering CompareOrders(std::span<const DraftAtom> body, uint32_t position,
                                   uint32_t unread, const Renaming& renaming, bool is_as_written) {
  if (unread == 0) return std::strong_ordering::equal;
  const DraftAtom& written = body[position];
  const uint32_t written_reach = Reach(written, renaming.count());
  for (uint32_t rest = unread; rest != 0; rest &= rest - 1) {
    const uint32_t index = std::countr_zero(rest);
    const uint32_t reach = renaming.ReachOf(body[index]);
    if (reach > written_reach) return std::strong_ordering::less;
    if (reach < written_reach || body[index].predicate > written.predicate) continue;
    Renaming next = renaming;
    auto order = next.Read(body[index]) <=> written;
    if (std::is_eq(order)) {
      order = CompareOrders(body, position + 1, unread & ~(1U << index), next,
                            is_as_written && index == position);
    }
    // Another order that gives the same body is a symmetry, and all beside it mirrors what the
    // written order has tried.
    if (std::is_lt(order) || (std::is_eq(order) && !is_as_written)) return order;
  }
  return is_as_written ? std::strong_ordering::equal : std::strong_ordering::greater;
}

}  // namespace

bool IsCanonical(std::span<const DraftAtom> body, uint32_t head_arity) {
  if (std::ranges::find(body, body.back()) != body.end() - 1) return false;
  const auto all = static_cast<uint32_t>((uint64_t{1} << body.size()) - 1);
  return std::is_gteq(CompareOrders(body, 0, all, Renaming(head_arity), true));
}

bool ComesBefore(const DraftAtom& first, const DraftAtom& second, uint32_t known) {
  const uint32_t first_reach = Reach(first, known);
  const uint32_t second_reach = Reach(second, known);
  return first_reach != second_reach ? first_reach > second_reach : first < second;
}

DraftAtom AfterFewerVariables(const DraftAtom& atom, uint32_t known) {
  const auto is_known = [known](uint8_t variable) { return variable < known; };
  return std::ranges::all_of(atom.arguments(), is_known) ? atom : Renaming(known).Read(atom);
}

bool TouchesKnown(const DraftAtom& atom, uint32_t known) { return Reach(atom, known) > 0; }

}  // namespace rulecov::search
