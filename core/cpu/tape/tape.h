// Small graphs as a flat list of calls to the precompiled loops, one node after another.
//
// While everything fits the first-level cache, fusion gains nothing, and a plan's jobs cost far
// more to set up than to run. A tape gives the same bits, since no result depends on what was
// fused.
#pragma once

#include <span>
#include <vector>

#include "core/graph/node.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::cpu {

class Tape {
 public:
  // The most that the values of a graph may take together.
  static constexpr int64_t kMostBytes = 64 << 10;

  // Whether it can compute this kind of node at all. `add` may still refuse.
  static bool handles(const Node& node);

  // Values go in `arena`, which must not move, and have a block's slack behind it. Nodes are known
  // by their positions, which are below `nodes`.
  void reset(std::span<std::byte> arena, size_t nodes);

  // These return null or false if there is no room, or for what a tape cannot do.
  std::byte* allocate(int64_t bytes);
  bool add(Node& node);
  // Where the node's elements will be, in row-major order.
  std::byte* contiguous(Node& node);
  // The same, but always a copy.
  std::byte* copyOf(Node& node);
  // To what `allocate` gave, in whole vectors.
  void copy(std::byte* to, const std::byte* from, int64_t bytes);

  // For a node whose row-major elements are given.
  void place(const Node& node, std::byte* address) { places_[node.position] = {address, nullptr}; }
  // For one whose address may change between plays. Only a gather can read it.
  void placeAt(const Node& node, std::byte* const* address) {
    places_[node.position] = {nullptr, address};
  }

  // Returns false if an index is out of range, which a plan's job then reports.
  bool play() const;

 private:
  static constexpr int kMostAxes = 4;

  struct Place {
    std::byte* address;
    std::byte* const* movingAddress;
  };

  // Elements in a shape that the caller knows.
  struct Strided {
    std::byte* address;
    Index strides[kMostAxes];
  };

  struct Extent {
    int rank;
    Index sizes[kMostAxes];
  };

  struct Order {
    enum class Action : uint8_t { Loop, Tile, Reduce, ArgReduce, Take, TakeClamped };

    Action action;
    uint8_t width;
    uint8_t indexWidth;
    void (*function)();
    std::byte* out;
    const std::byte* a;
    const std::byte* b;
    const std::byte* c;
    Index count;
    Index rows;
    kernels::TileStrides to;
    kernels::TileStrides from;
  };

  static Extent extentOf(const Shape& shape);
  static bool take(const Order& order);

  // Broadcast to `rank` axes. Its address is null if the node has no place.
  Strided read(Node& node, int rank) const;
  std::byte* gathered(const Strided& from, const Extent& extent, int width, bool mustCopy = false);
  void copy(const Strided& to, const Strided& from, const Extent& extent, int width);
  std::byte* inLanes(Node& node, const Extent& extent, Index count);
  std::byte* call(kernels::Loop loop, int width, Index count, std::byte* a,
                  const std::byte* b = nullptr, const std::byte* c = nullptr);

  std::byte* addMap(Node& node, Opcode opcode);
  std::byte* addReduction(Node& node, Opcode combiner, const Axes& axes);
  std::byte* addAssemble(Node& node);
  std::byte* addGather(Node& node);

  std::span<std::byte> room_;
  std::vector<Place> places_;
  std::vector<Order> orders_;
};

}  // namespace lazuli::cpu
