#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace rulecov {

// What a rule is ranked by.
struct Merit {
  uint64_t positives = 0;
  uint64_t negatives = 0;
  uint64_t length = 0;

  // Its length is its literals with the head, the positives it misses and the negatives it covers.
  static Merit Of(uint64_t body_size, uint64_t positives, uint64_t negatives,
                  uint64_t all_positives) {
    return {positives, negatives, 1 + body_size + (all_positives - positives) + negatives};
  }

  friend bool operator==(const Merit&, const Merit&) = default;
};

struct Ranking {
  enum class Order : uint8_t {
    kCoverage,  // Most positives, then fewest negatives.
    kLength,    // Shortest description length.
  };
  // The lower is the better, and equal ones are a tie class.
  using Key = std::pair<uint64_t, uint64_t>;
  static constexpr uint32_t kDefaultTop = 10;

  Order order = Order::kCoverage;
  uint32_t top = kDefaultTop;
  uint64_t min_positives = 1;
  uint64_t max_negatives = ~uint64_t{0};

  bool Admits(const Merit& merit) const {
    return merit.positives >= min_positives && merit.negatives <= max_negatives;
  }
  Key KeyOf(const Merit& merit) const {
    return order == Order::kLength ? Key(merit.length, 0) : Key(~merit.positives, merit.negatives);
  }
};

template <typename Rule>
struct Ranked {
  Rule rule;
  Merit merit;
  std::optional<Merit> runner_up;  // That of the next rule in the ranking, if there is one.
  std::optional<uint64_t> ties;    // The size of its tie class, if that is known.
};

// The best of the rules offered. Of two that tie, the earlier is the better.
template <typename Rule>
class TopRules {
 public:
  explicit TopRules(const Ranking& ranking) : ranking_(ranking) {}

  // Whether a rule offered from now on, which is no better than `bound`, could change the top rules
  // or the last one's runner-up.
  bool CouldEnter(const Merit& bound) const {
    return bound.positives >= ranking_.min_positives &&
           (!is_full() || ranking_.KeyOf(bound) < worst_key());
  }

  // Whether such a rule can neither enter nor, by Skip, change what is known of ties.
  bool CanSkipFreely(const Merit& bound) const {
    return bound.positives < ranking_.min_positives ||
           (ranking_.KeyOf(bound) >= best_skipped_ && !CouldEnter(bound));
  }

  // Notes that rules no better than `bound` will not be offered.
  void Skip(const Merit& bound) {
    if (bound.positives < ranking_.min_positives) return;
    best_skipped_ = std::min(best_skipped_, ranking_.KeyOf(bound));
  }

  // Calls `make_rule` only if the rule is kept.
  template <typename MakeRule>
  void Offer(const Merit& merit, MakeRule make_rule) {
    const Ranking::Key key = ranking_.KeyOf(merit);
    if (!ranking_.Admits(merit) || (is_full() && key > worst_key())) return;
    ++ties_[key];
    if (!CouldEnter(merit)) return;
    if (is_full()) kept_.erase(std::prev(kept_.end()));
    kept_.emplace(key, Ranked<Rule>{make_rule(), merit});
    if (is_full()) ties_.erase(ties_.upper_bound(worst_key()), ties_.end());
  }

  // Best first. Tie classes are known only once `all_seen`: each rule was offered or skipped.
  std::vector<Ranked<Rule>> List(bool all_seen) const {
    std::vector<Ranked<Rule>> list;
    for (const auto& [key, entry] : kept_) {
      if (!list.empty()) list.back().runner_up = entry.merit;
      if (list.size() == ranking_.top) break;
      list.push_back(entry);
      if (all_seen && key < best_skipped_) list.back().ties = ties_.at(key);
    }
    return list;
  }

 private:
  bool is_full() const { return kept_.size() > ranking_.top; }
  const Ranking::Key& worst_key() const { return kept_.rbegin()->first; }

  Ranking ranking_;
  std::multimap<Ranking::Key, Ranked<Rule>> kept_;  // The top rules and one more.
  std::map<Ranking::Key, uint64_t> ties_;
  Ranking::Key best_skipped_{~uint64_t{0}, ~uint64_t{0}};
};

}  // namespace rulecov
