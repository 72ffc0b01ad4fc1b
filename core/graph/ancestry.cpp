#include "core/graph/ancestry.h"

#include <algorithm>

#include "core/graph/lineage.h"
#include "core/graph/order.h"

namespace lazuli {
namespace {

// These two bound the memory of a loop that feeds results back in.
constexpr int kMaxGenerations = 256;
constexpr int kSpansAtEachEnd = 256;

}  // namespace

std::shared_ptr<Ancestry> Ancestry::of(std::span<const Value> values,
                                       std::shared_ptr<Ancestry> more) {
  auto ancestry = std::make_shared<Ancestry>();
  ancestry->inherit(std::move(more));
  const std::vector<Node*> order = orderGraph(values);
  SmallVector<bool, 64> isOnPath(static_cast<int>(order.size()), false);
  for (const Value& value : values) isOnPath[value->position] = true;
  for (int position = isOnPath.size(); position-- > 0;) {
    const Node& node = *order[position];
    if (!isOnPath[position] || !isFloat(node.dtype)) continue;
    if (!node.symbolic && node.kind != Kind::Constant)
      ancestry->spans_.push_back({node.serial, node.serial});
    if (node.ancestry != nullptr) ancestry->inherit(node.ancestry);
    for (const Node* operand : operandsOf(node)) isOnPath[operand->position] = true;
  }
  return ancestry;
}

std::shared_ptr<Ancestry> Ancestry::only(const Node& node) {
  auto ancestry = std::make_shared<Ancestry>();
  ancestry->spans_.push_back({node.serial, node.serial});
  ancestry->inherit(node.ancestry);
  return ancestry;
}

bool Ancestry::includes(const Node& node) {
  flatten();
  const auto found = std::ranges::lower_bound(spans_, node.serial, {}, &Span::last);
  return found != spans_.end() && found->first <= node.serial;
}

void Ancestry::inherit(std::shared_ptr<Ancestry> parent) {
  if (parent == nullptr || (parent->spans_.empty() && parent->parents_.empty())) return;
  if (!parents_.empty() && parents_.back() == parent) return;
  if (parent->generations_ == kMaxGenerations) parent->flatten();
  generations_ = std::max(generations_, parent->generations_ + 1);
  parents_.push_back(std::move(parent));
}

void Ancestry::flatten() {
  if (isFlat_) return;
  static uint64_t visit = 0;
  ++visit;
  // A heap, which takes far less code than a sort.
  std::vector<Span> heap;
  const auto startsLater = [](const Span& a, const Span& b) { return a.first > b.first; };
  for (SmallVector<Ancestry*, 8> pending{this}; !pending.empty();) {
    Ancestry& next = *pending.back();
    pending.pop_back();
    if (std::exchange(next.visit_, visit) == visit) continue;
    for (const Span& span : next.spans_) {
      heap.push_back(span);
      std::ranges::push_heap(heap, startsLater);
    }
    for (const auto& parent : next.parents_) pending.push_back(parent.get());
  }
  std::vector<Span> joined;
  for (; !heap.empty(); heap.pop_back()) {
    std::ranges::pop_heap(heap, startsLater);
    if (joined.empty() || heap.back().first > joined.back().last + 1) joined.push_back(heap.back());
    joined.back().last = std::max(joined.back().last, heap.back().last);
  }
  if (std::ssize(joined) > int64_t{2} * kSpansAtEachEnd) {
    const auto newest = joined.end() - kSpansAtEachEnd;
    joined[kSpansAtEachEnd].last = newest[-1].last;
    joined.erase(joined.begin() + kSpansAtEachEnd + 1, newest);
  }
  spans_ = joined;
  parents_.clear();
  generations_ = 0;
  isFlat_ = true;
}

}  // namespace lazuli
