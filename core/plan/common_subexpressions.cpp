#include "core/plan/common_subexpressions.h"

#include <bit>

#include "core/plan/trace.h"

namespace lazuli {
namespace {

bool isCostly(const Node& node) {
  if (node.kind == Kind::Map) {
    const Opcode opcode = node.as<prim::Map>().opcode;
    // What it converts would be stored otherwise, and converted again by each reader.
    if (opcode == Opcode::Cast) {
      const Node& source = *node.inputs[0];
      return source.kind == Kind::Map && !isMap(source, Opcode::Cast) && isCostly(source);
    }
    const bool isOneInstruction = opcode == Opcode::Div || opcode == Opcode::Sqrt;
    return (infoOf(opcode).signature == Signature::Float && !isOneInstruction) ||
           opcode == Opcode::Pow || opcode == Opcode::Mod || opcode == Opcode::FloorDiv;
  }
  const Family family = familyOf(node.kind);
  return (family == Family::Sink || family == Family::Routine) && !isCache(node);
}

// Equal for equal values. It leaves out most fields, and so is quick.
uint32_t roughHashOf(Node& node, const SmallVector<uint32_t, 64>& earlier) {
  auto hash = static_cast<uint32_t>(node.kind);
  const auto mix = [&](auto word) {
    hash = (std::rotl(hash, 7) + static_cast<uint32_t>(word)) * 0x9E3779B1;
  };
  if (node.kind == Kind::Map) mix(node.as<prim::Map>().opcode);
  if (node.kind == Kind::Constant)
    mix(node.as<prim::Constant>().words[0] ^ node.as<prim::Constant>().words[1]);
  if (node.kind == Kind::Slot) mix(node.position);
  if (const Storage* storage = baseOf(node)->storage.get()) mix(storage->id());
  mix(offsetOf(node).value());
  for (int input = 0; !isArgument(node) && input < node.inputs.size(); ++input)
    mix(earlier[node.inputs[input]->position]);
  return hash;
}

// Most graphs have none, and are spared the exact comparison.
bool mayHaveDuplicates(const std::vector<Node*>& order) {
  const auto costly = std::ranges::count_if(order, [](Node* node) { return isCostly(*node); });
  if (costly < 2) return false;
  SmallVector<uint32_t, 64> hashes;
  const uint32_t size = std::bit_ceil(2 * static_cast<uint32_t>(costly));
  SmallVector<uint32_t, 64> seen(static_cast<int>(size), 0);
  for (Node* node : order) {
    hashes.push_back(roughHashOf(*node, hashes));
    if (!isCostly(*node)) continue;
    const uint32_t mark = hashes.back() | 1;
    uint32_t at = mark >> (32 - std::countr_zero(size));
    for (; seen[static_cast<int>(at)] != 0; at = (at + 1) % size) {
      if (seen[static_cast<int>(at)] == mark) return true;
    }
    seen[static_cast<int>(at)] = mark;
  }
  return false;
}

// For each position, that of the first node with the same values.
std::vector<int> numberValues(const std::vector<Node*>& order) {
  constexpr int kFree = -1;
  std::vector<int> firsts(order.size());
  std::vector<int> table(std::bit_ceil(2 * order.size()), kFree);
  // Each node's description, one after the other.
  Key text;
  std::vector<int> starts(order.size() + 1);
  const auto descriptionAt = [&](int position) {
    return std::string_view(text.data() + starts[position], text.data() + starts[position + 1]);
  };
  for (Node* node : order) {
    const int position = node->position;
    firsts[position] = position;
    const bool isUnique = node->kind == Kind::Slot || node->kind == Kind::Boundary;
    if (!isUnique) {
      appendStructure(text, *node);
      appendArguments(text, *node);
      for (int input = 0; !isArgument(*node) && input < node->inputs.size(); ++input)
        appendNumber(text, firsts[node->inputs[input]->position]);
    }
    starts[position + 1] = text.size();
    if (isUnique) continue;
    const std::string_view description = descriptionAt(position);
    size_t at = std::hash<std::string_view>()(description) & (table.size() - 1);
    while (table[at] != kFree && descriptionAt(table[at]) != description)
      at = (at + 1) & (table.size() - 1);
    if (table[at] == kFree) table[at] = position;
    firsts[position] = table[at];
  }
  return firsts;
}

}  // namespace

void mergeCommonSubexpressions(std::span<const Value> roots, std::vector<Node*>& order) {
  if (!mayHaveDuplicates(order)) return;
  std::vector<int> standIns = numberValues(order);
  bool hasDuplicates = false;
  for (const Node* node : order) {
    if (!isCostly(*node)) standIns[node->position] = node->position;
    hasDuplicates |= standIns[node->position] != node->position;
  }
  if (!hasDuplicates) return;

  std::vector<int> isRead(order.size());
  for (const Value& root : roots) isRead[standIns[root->position]] = 1;
  for (size_t position = order.size(); position-- > 0;) {
    if (isRead[position] == 0 || isArgument(*order[position])) continue;
    for (const Node* input : order[position]->inputs) isRead[standIns[input->position]] = 1;
  }
  std::vector<Node*> kept;
  for (size_t position = 0; position < order.size(); ++position) {
    Node* const node = order[position];
    node->position = order[standIns[position]]->position;
    if (isRead[position] == 0) continue;
    node->position = static_cast<int>(kept.size());
    kept.push_back(node);
  }
  order = std::move(kept);
}

}  // namespace lazuli
