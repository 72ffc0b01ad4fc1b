#include "core/plan/size_pattern.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/plan/planner.h"

namespace lazuli {
namespace {

constexpr int kMostExpressions = 32;
constexpr int kNoFactor = -1;

void assignSizes(const SizeFields& fields, const Dims& sizes) {
  for (int at = 0; at < fields.size(); ++at) *fields[at] = sizes[at];
}

}  // namespace

void SizePattern::addSample(const SizeFields& sizes) {
  Dims& sample = samples_.emplace_back();
  for (const Dim* size : sizes) sample.push_back(*size);
}

bool SizePattern::isProduct(int at, int64_t factor, int a, int b) const {
  return std::ranges::all_of(samples_, [&](const Dims& sample) {
    const auto valueAt = [&](int place) {
      return place == kNoFactor ? 1 : static_cast<double>(sample[place].value());
    };
    return valueAt(at) == static_cast<double>(factor) * valueAt(a) * valueAt(b);
  });
}

// Strides must stay products of sizes, or nothing would count as contiguous.
Dim SizePattern::expressionFor(int at, const Axes& known) {
  const Dims& latest = samples_.back();
  for (const int a : known) {
    for (int second = -1; second < known.size(); ++second) {
      const int b = second < 0 ? kNoFactor : known[second];
      const int64_t factor =
          latest[at].value() / latest[a].value() / (b == kNoFactor ? 1 : latest[b].value());
      if (isProduct(at, factor, a, b))
        return pattern_[a] * factor * (b == kNoFactor ? Dim(1) : pattern_[b]);
    }
  }
  symbols_.push_back(at);
  return Dim::symbol(formatText("#{}", symbols_.size()));
}

bool SizePattern::generalize() {
  const Dims& latest = samples_.back();
  pattern_ = latest;
  symbols_.clear();
  const auto magnitude = [&](int at) { return std::abs(latest[at].value()); };
  // The first place of each distinct run of values, the smallest first.
  Axes distinct;
  std::vector<int> firsts(latest.size(), kNoFactor);
  for (int at = 0; at < latest.size(); ++at) {
    if (isProduct(at, latest[at].value(), kNoFactor, kNoFactor)) continue;
    const int* same = std::ranges::find_if(
        distinct, [&](int other) { return isProduct(at, 1, other, kNoFactor); });
    firsts[at] = same == distinct.end() ? at : *same;
    if (firsts[at] != at) continue;
    if (distinct.size() == kMostExpressions) return false;
    int rank = 0;
    while (rank < distinct.size() && magnitude(distinct[rank]) <= magnitude(at)) ++rank;
    distinct.insert(rank, at);
  }
  for (int rank = 0; rank < distinct.size(); ++rank)
    pattern_[distinct[rank]] = expressionFor(distinct[rank], distinct.slice(0, rank));
  for (int at = 0; at < latest.size(); ++at) {
    if (firsts[at] != kNoFactor) pattern_[at] = pattern_[firsts[at]];
  }
  return true;
}

bool SizePattern::matches(const SizeFields& sizes, Bindings& bindings) const {
  bindings = {};
  for (const int at : symbols_) bindings.bind(pattern_[at], *sizes[at]);
  for (int at = 0; at < sizes.size(); ++at) {
    if (pattern_[at].substitute(bindings) != *sizes[at]) return false;
  }
  return true;
}

// The nodes have the symbols only while they are planned, which spares copying the graph.
Plan SizePattern::planFor(const Trace& trace, const SizeFields& sizes) const {
  struct Restorer {
    const SizeFields& fields;
    const Dims& sizes;
    ~Restorer() { assignSizes(fields, sizes); }
  };
  const Restorer restorer{sizes, samples_.back()};
  assignSizes(sizes, pattern_);
  return makePlan(trace);
}

}  // namespace lazuli
