#include "core/cpu/tape/tape.h"

#include <algorithm>
#include <cstring>

#include "core/graph/view.h"
#include "core/kernels/elementwise/convert.h"
#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/reduce/reduce.h"

namespace lazuli::cpu {
namespace {

Index indexOf(Dim size) { return static_cast<Index>(size.value()); }

template <typename Function>
auto untyped(Function function) {
  return reinterpret_cast<void (*)()>(function);
}

// The loops know only lanes, so narrower elements have none.
kernels::Loop copyLoop(int width) {
  if (width != 4 && width != 8) return nullptr;
  return kernels::loopFor(Opcode::Copy, width == 4 ? DType::U32 : DType::U64);
}

}  // namespace

bool Tape::handles(const Node& node) {
  if (node.shape.size() > kMostAxes || node.shape.contains(0)) return false;
  return node.kind == Kind::Map || node.kind == Kind::View || node.kind == Kind::Constant ||
         node.kind == Kind::Input || node.kind == Kind::Slot || node.kind == Kind::Relu ||
         node.kind == Kind::Assemble || node.kind == Kind::Gather || node.kind == Kind::ArgReduce ||
         (node.kind == Kind::Reduce && !node.as<prim::Reduce>().isScaled);
}

void Tape::reset(std::span<std::byte> arena, size_t nodes) {
  room_ = arena;
  if (places_.size() < nodes) places_.resize(nodes);
  orders_.clear();
}

std::byte* Tape::allocate(int64_t bytes) {
  if (bytes + 16 > std::ssize(room_)) return nullptr;
  return std::exchange(room_, room_.subspan((static_cast<size_t>(bytes) + 15) & ~size_t{15}))
      .data();
}

Tape::Extent Tape::extentOf(const Shape& shape) {
  Extent extent{shape.size(), {}};
  for (int axis = 0; axis < extent.rank; ++axis) extent.sizes[axis] = indexOf(shape[axis]);
  return extent;
}

Tape::Strided Tape::read(Node& node, int rank) const {
  Strided strided{places_[node.position].address, {}};
  const Dim* const strides =
      node.kind == Kind::View ? node.as<prim::View>().strides.data() : nullptr;
  const Dim* const sizes = node.shape.data();
  Index step = 1;
  for (int axis = node.shape.size(); axis-- > 0;) {
    --rank;
    if (sizes[axis] == 1) continue;
    strided.strides[rank] = strides == nullptr ? step : indexOf(strides[axis]);
    step *= indexOf(sizes[axis]);
  }
  return strided;
}

void Tape::copy(const Strided& to, const Strided& from, const Extent& extent, int width) {
  // The two innermost runs of axes that continue each other on both sides are one tile.
  Index sizes[2] = {1, 1};
  Index toStrides[2] = {1, 0};
  Index fromStrides[2] = {1, 0};
  int filled = 0;
  for (int axis = extent.rank; axis-- > 0;) {
    if (extent.sizes[axis] == 1) continue;
    const int last = filled - 1;
    if (filled > 0 && to.strides[axis] == toStrides[last] * sizes[last] &&
        from.strides[axis] == fromStrides[last] * sizes[last]) {
      sizes[last] *= extent.sizes[axis];
    } else if (filled < 2) {
      sizes[filled] = extent.sizes[axis];
      toStrides[filled] = to.strides[axis];
      fromStrides[filled++] = from.strides[axis];
    } else {
      Extent plane = extent;
      plane.sizes[axis] = 1;
      for (Index at = 0; at < extent.sizes[axis]; ++at) {
        Strided target = to;
        Strided source = from;
        target.address += at * to.strides[axis] * width;
        source.address = offsetBy(source.address, int64_t{at} * from.strides[axis] * width);
        copy(target, source, plane, width);
      }
      return;
    }
  }
  const bool isRun = sizes[1] == 1 && toStrides[0] == 1 && fromStrides[0] == 1;
  const kernels::Loop loop = isRun ? copyLoop(width) : nullptr;
  orders_.push_back({loop != nullptr ? Order::Action::Loop : Order::Action::Tile,
                     static_cast<uint8_t>(width),
                     0,
                     untyped(loop),
                     to.address,
                     from.address,
                     nullptr,
                     nullptr,
                     sizes[0],
                     sizes[1],
                     {toStrides[1], toStrides[0]},
                     {fromStrides[1], fromStrides[0]}});
}

void Tape::copy(std::byte* to, const std::byte* from, int64_t bytes) {
  const auto words = static_cast<Index>(roundUp(bytes, 16) / 8);
  copy({to, {1}}, {const_cast<std::byte*>(from), {1}}, {1, {words}}, 8);
}

std::byte* Tape::gathered(const Strided& from, const Extent& extent, int width, bool mustCopy) {
  Strided to{};
  int64_t count = 1;
  for (int axis = extent.rank; axis-- > 0;) {
    to.strides[axis] = static_cast<Index>(count);
    mustCopy |= extent.sizes[axis] != 1 && from.strides[axis] != count;
    count *= extent.sizes[axis];
  }
  if (!mustCopy || from.address == nullptr) return from.address;
  to.address = allocate(count * width);
  if (to.address != nullptr) copy(to, from, extent, width);
  return to.address;
}

std::byte* Tape::contiguous(Node& node) {
  if (node.kind != Kind::View) return places_[node.position].address;
  return gathered(read(node, node.shape.size()), extentOf(node.shape), bytesOf(node.dtype));
}

std::byte* Tape::copyOf(Node& node) {
  return gathered(read(node, node.shape.size()), extentOf(node.shape), bytesOf(node.dtype), true);
}

// A null loop has nothing to do. A null operand is an earlier failure, which it passes on.
std::byte* Tape::call(kernels::Loop loop, int width, Index count, std::byte* a, const std::byte* b,
                      const std::byte* c) {
  if (loop == nullptr || a == nullptr) return a;
  std::byte* const out = allocate(int64_t{count} * width);
  if (out != nullptr)
    orders_.push_back({Order::Action::Loop, 0, 0, untyped(loop), out, a, b, c, count, 0, {}, {}});
  return out;
}

std::byte* Tape::inLanes(Node& node, const Extent& extent, Index count) {
  std::byte* const stored = count == 1
                                ? places_[node.position].address
                                : gathered(read(node, extent.rank), extent, bytesOf(node.dtype));
  if (!isNarrow(node.dtype)) return stored;
  return call(kernels::widenLoop(node.dtype), bytesOf(lanesOf(node.dtype)), count, stored);
}

std::byte* Tape::addMap(Node& node, Opcode opcode) {
  if (opcode == Opcode::Copy) return contiguous(*node.inputs[0]);
  // Its loop may report a fault, which only a plan's run raises.
  if (opcode == Opcode::Pow && !isFloat(node.dtype)) return nullptr;
  const Extent extent = extentOf(node.shape);
  Index count = 1;
  for (int axis = 0; axis < extent.rank; ++axis) count *= extent.sizes[axis];
  std::byte* operands[3] = {};
  for (int input = 0; input < node.inputs.size(); ++input) {
    operands[input] = inLanes(*node.inputs[input], extent, count);
    if (operands[input] == nullptr) return nullptr;
  }
  const DType from = node.inputs.back()->dtype;
  const int width = bytesOf(lanesOf(node.dtype));
  std::byte* result = operands[0];
  if (opcode == Opcode::Cast) {
    for (const kernels::Loop loop : kernels::castLoops(from, node.dtype))
      result = call(loop, std::max(width, 8), count, result);
  } else if (opcode != Opcode::Bitcast) {
    result = call(kernels::loopFor(opcode, lanesOf(from)), width, count, result, operands[1],
                  operands[2]);
    if (isNarrow(node.dtype)) result = call(kernels::rewrapLoop(node.dtype), width, count, result);
  }
  return isNarrow(node.dtype) ? call(kernels::narrowLoop(node.dtype), width, count, result)
                              : result;
}

std::byte* Tape::addReduction(Node& node, Opcode combiner, const Axes& axes) {
  Node& input = *node.inputs[0];
  const Strided given = read(input, input.shape.size());
  // With the reduced axes last.
  Strided source{given.address, {}};
  Extent extent{0, {}};
  int64_t counts[2] = {1, 1};
  for (const bool isReduced : {false, true}) {
    for (int axis = 0; axis < input.shape.size(); ++axis) {
      if (axes.contains(axis) != isReduced) continue;
      source.strides[extent.rank] = given.strides[axis];
      extent.sizes[extent.rank++] = indexOf(input.shape[axis]);
      counts[isReduced ? 1 : 0] *= input.shape[axis].value();
    }
  }
  const DType lanes = lanesOf(input.dtype);
  if (counts[0] * counts[1] * bytesOf(lanes) > kMostBytes) return nullptr;
  const auto rows = static_cast<Index>(counts[0]);
  const auto length = static_cast<Index>(counts[1]);
  const std::byte* const values =
      call(kernels::widenLoop(input.dtype), bytesOf(lanes), rows * length,
           gathered(source, extent, bytesOf(input.dtype)));
  std::byte* const out = allocate(int64_t{rows} * bytesOf(lanes));
  if (values == nullptr || out == nullptr) return nullptr;
  if (node.kind == Kind::Reduce) {
    orders_.push_back({Order::Action::Reduce,
                       0,
                       0,
                       untyped(kernels::rowReducerFor(combiner, lanes)),
                       out,
                       values,
                       nullptr,
                       nullptr,
                       length,
                       rows,
                       {},
                       {}});
    return call(kernels::narrowLoop(node.dtype), bytesOf(node.dtype), rows, out);
  }
  std::byte* const positions = allocate(int64_t{rows} * 4);
  orders_.push_back({Order::Action::ArgReduce,
                     0,
                     0,
                     untyped(kernels::argReducerFor(combiner, lanes).alongRows),
                     positions,
                     values,
                     out,
                     nullptr,
                     length,
                     rows,
                     {},
                     {}});
  return positions;
}

std::byte* Tape::addAssemble(Node& node) {
  const int width = bytesOf(node.dtype);
  std::byte* const out = allocate(sizeOf(node.shape).value() * width);
  if (out == nullptr) return nullptr;
  for (int input = 0; input < node.inputs.size(); ++input) {
    Node& part = *node.inputs[input];
    const auto& [offset, strides] = node.as<prim::Assemble>().places[input];
    Strided to{out + indexOf(offset.elements) * width, {}};
    for (int axis = 0; axis < strides.size(); ++axis) to.strides[axis] = indexOf(strides[axis]);
    const Strided from = read(part, part.shape.size());
    if (from.address == nullptr) return nullptr;
    copy(to, from, extentOf(part.shape), width);
  }
  return out;
}

// Only whole contiguous rows, by one index along the first axis.
std::byte* Tape::addGather(Node& node) {
  const Addressing& addressing = node.as<prim::Gather>().addressing;
  Node& operand = *node.inputs[0];
  const int indexRank = node.shape.size() - operand.shape.size() + 1;
  if (addressing.indexedAxes.size() != 1 || addressing.indexedAxes[0] != 0 || indexRank < 0 ||
      addressing.walkedAxes.contains(0))
    return nullptr;
  Node& indices = *node.inputs[1];
  const Strided source = read(operand, operand.shape.size());
  const Strided given = read(indices, node.shape.size());
  Index rowLength = 1;
  for (int axis = node.shape.size(); axis-- > indexRank;) {
    const int walked = axis - indexRank + 1;
    const bool isWhole = addressing.walkedAxes[axis] == walked &&
                         node.shape[axis] == operand.shape[walked] && given.strides[axis] == 0;
    if (!isWhole || (node.shape[axis] != 1 && source.strides[walked] != rowLength)) return nullptr;
    rowLength *= indexOf(node.shape[axis]);
  }
  const int width = bytesOf(node.dtype);
  const int64_t count = sizeOf(node.shape).value();
  const std::byte* const starts =
      gathered(given, extentOf(node.shape.slice(0, indexRank)), bytesOf(indices.dtype));
  const auto* moving = reinterpret_cast<const std::byte*>(places_[operand.position].movingAddress);
  std::byte* const out = allocate(count * width);
  if (starts == nullptr || out == nullptr || (source.address == nullptr && moving == nullptr))
    return nullptr;
  orders_.push_back({addressing.checked ? Order::Action::Take : Order::Action::TakeClamped,
                     static_cast<uint8_t>(width),
                     static_cast<uint8_t>(bytesOf(indices.dtype)),
                     nullptr,
                     out,
                     source.address,
                     starts,
                     moving,
                     rowLength,
                     static_cast<Index>(count / rowLength),
                     {},
                     {source.strides[0], indexOf(operand.shape[0])}});
  return out;
}

bool Tape::add(Node& node) {
  std::byte* address = nullptr;
  if (node.kind == Kind::Map) {
    address = addMap(node, node.as<prim::Map>().opcode);
  } else if (node.kind == Kind::View) {
    address = places_[node.inputs[0]->position].address;
    if (address != nullptr)
      address = offsetBy(address, offsetOf(node).value() * bytesOf(node.dtype));
  } else if (node.kind == Kind::Constant) {
    address = allocate(16);
    if (address != nullptr) std::memcpy(address, node.as<prim::Constant>().words.data(), 16);
  } else if (node.kind == Kind::Relu) {
    address = addMap(node, Opcode::Maximum);
  } else if (node.kind == Kind::Reduce) {
    address = addReduction(node, node.as<prim::Reduce>().combiner, node.as<prim::Reduce>().axes);
  } else if (node.kind == Kind::ArgReduce) {
    const auto& [combiner, axes] = node.as<prim::ArgReduce>();
    address = addReduction(node, combiner, axes);
  } else if (node.kind == Kind::Assemble) {
    address = addAssemble(node);
  } else if (node.kind == Kind::Gather) {
    address = addGather(node);
  }
  place(node, address);
  return address != nullptr;
}

bool Tape::take(const Order& order) {
  const std::byte* const source =
      order.c == nullptr ? order.a : *reinterpret_cast<const std::byte* const*>(order.c);
  const auto [stride, size] = order.from;
  const Index rowBytes = order.count * order.width;
  for (Index row = 0; row < order.rows; ++row) {
    int64_t index = order.indexWidth == 4 ? reinterpret_cast<const int32_t*>(order.b)[row]
                                          : reinterpret_cast<const int64_t*>(order.b)[row];
    if (order.action == Order::Action::TakeClamped) index = std::clamp<int64_t>(index, 0, size - 1);
    if (index < 0) index += size;
    if (index < 0 || index >= size) return false;
    const std::byte* const from = offsetBy(source, index * stride * order.width);
    std::byte* const to = order.out + row * rowBytes;
    if (rowBytes == 8) {
      std::memcpy(to, from, 8);
    } else if (rowBytes == 4) {
      std::memcpy(to, from, 4);
    } else {
      kernels::copyTile(to, {0, 1}, from, {0, 1}, 1, order.count, order.width);
    }
  }
  return true;
}

bool Tape::play() const {
  for (const Order& order : orders_) {
    switch (order.action) {
      case Order::Action::Loop:
        reinterpret_cast<kernels::Loop>(order.function)(order.out, order.a, order.b, order.c,
                                                        order.count);
        break;
      case Order::Action::Tile:
        kernels::copyTile(order.out, order.to, order.a, order.from, order.rows, order.count,
                          order.width);
        break;
      case Order::Action::Reduce:
        reinterpret_cast<kernels::RowReducer>(order.function)(order.out, order.a, order.rows,
                                                              order.count);
        break;
      case Order::Action::ArgReduce: {
        auto* const positions = reinterpret_cast<int32_t*>(order.out);
        std::fill_n(positions, order.rows, -1);
        reinterpret_cast<decltype(kernels::ArgReducer::alongRows)>(order.function)(
            const_cast<std::byte*>(order.b), positions, order.a, order.rows, order.count, 0);
        break;
      }
      case Order::Action::Take:
      case Order::Action::TakeClamped:
        if (!take(order)) return false;
        break;
    }
  }
  return true;
}

}  // namespace lazuli::cpu
