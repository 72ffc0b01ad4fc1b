#include "core/graph/ancestry.h"

#include <algorithm>

#include "core/graph/lineage.h"
#include "core/graph/order.h"

namespace lazuli {
namespace {

// It bounds the time and memory of a loop that feeds results back in.
constexpr int kSpansAtEachEnd = 48;

using Spans = std::vector<Ancestry::Span>;

// `span` starts no sooner than those before it.
void appendSpan(Spans& spans, Ancestry::Span span) {
  if (spans.empty() || span.first > spans.back().last + 1) spans.push_back(span);
  spans.back().last = std::max(spans.back().last, span.last);
}

void closeMiddleGaps(Spans& spans) {
  if (std::ssize(spans) <= int64_t{2} * kSpansAtEachEnd) return;
  const auto newest = spans.end() - kSpansAtEachEnd;
  spans[kSpansAtEachEnd - 1].last = newest[-1].last;
  spans.erase(spans.begin() + kSpansAtEachEnd, newest);
}

}  // namespace

std::shared_ptr<Ancestry> Ancestry::of(std::span<const Value> values, const Ancestry* more) {
  auto ancestry = std::make_shared<Ancestry>();
  const std::vector<Node*> order = orderGraph(values);
  SmallVector<bool, 64> isOnPath(static_cast<int>(order.size()), false);
  for (const Value& value : values) isOnPath[value->position] = true;
  // A heap, which takes far less code than a sort.
  SmallVector<uint64_t, 32> serials;
  SmallVector<const Ancestry*, 8> parents{more};
  for (int position = isOnPath.size(); position-- > 0;) {
    Node& node = *order[position];
    if (!isOnPath[position] || !isFloat(node.dtype)) continue;
    if (!node.symbolic && node.kind != Kind::Constant) {
      node.isAncestor = true;
      serials.push_back(node.serial);
      std::push_heap(serials.begin(), serials.end(), std::greater());
    }
    if (node.ancestry != nullptr && node.ancestry.get() != parents.back())
      parents.push_back(node.ancestry.get());
    for (const Node* operand : operandsOf(node)) isOnPath[operand->position] = true;
  }
  for (; !serials.empty(); serials.pop_back()) {
    std::pop_heap(serials.begin(), serials.end(), std::greater());
    appendSpan(ancestry->spans, {serials.back(), serials.back()});
  }
  closeMiddleGaps(ancestry->spans);
  for (const Ancestry* parent : parents) ancestry->inherit(parent);
  return ancestry;
}

std::shared_ptr<Ancestry> Ancestry::only(Node& node) {
  auto ancestry = std::make_shared<Ancestry>();
  node.isAncestor = true;
  ancestry->spans.push_back({node.serial, node.serial});
  ancestry->inherit(node.ancestry.get());
  return ancestry;
}

bool Ancestry::includes(const Node& node) const {
  const auto found = std::ranges::lower_bound(spans, node.serial, {}, &Span::last);
  return node.isAncestor && found != spans.end() && found->first <= node.serial;
}

void Ancestry::inherit(const Ancestry* parent) {
  if (parent == nullptr || parent->spans.empty()) return;
  Spans joined;
  joined.reserve(spans.size() + parent->spans.size());
  auto own = spans.begin();
  for (const Span& span : parent->spans) {
    for (; own != spans.end() && own->first < span.first; ++own) appendSpan(joined, *own);
    appendSpan(joined, span);
  }
  for (; own != spans.end(); ++own) appendSpan(joined, *own);
  closeMiddleGaps(joined);
  spans = std::move(joined);
}

}  // namespace lazuli
