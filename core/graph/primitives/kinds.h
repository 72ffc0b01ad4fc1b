// The list of primitives. Each is a struct of named fields in this folder, beside the function that
// makes its node and gives it a shape. Those functions trust their arguments, which `ops/` checks.
//
// Passes switch over `Kind` with no default, so a primitive that one lacks fails to compile.
#pragma once

#include "core/graph/primitives/check.h"
#include "core/graph/primitives/complex.h"
#include "core/graph/primitives/elementwise.h"
#include "core/graph/primitives/fft.h"
#include "core/graph/primitives/indexing.h"
#include "core/graph/primitives/linalg.h"
#include "core/graph/primitives/loop.h"
#include "core/graph/primitives/products.h"
#include "core/graph/primitives/reductions.h"
#include "core/graph/primitives/results.h"
#include "core/graph/primitives/searching.h"
#include "core/graph/primitives/sources.h"
#include "core/graph/primitives/view.h"

// Each row is X(struct, name).

// Given to a plan at each run.
#define LAZULI_ARGUMENTS(X) \
  X(Input, "data")          \
  X(Slot, "slot")           \
  X(Boundary, "boundary")   \
  X(Constant, "constant")   \
  X(Size, "size")

// Ways to read, which take no step and no memory.
#define LAZULI_READINGS(X) \
  X(View, "view")          \
  X(Result, "result")      \
  X(Iota, "iota")

// Computed inside their reader's pass, where they can be.
#define LAZULI_ELEMENTWISE(X) \
  X(Map, "map")               \
  X(Relu, "relu")             \
  X(After, "after")

// Always stored, by a pass that also computes their inputs.
#define LAZULI_SINKS(X) \
  X(Cache, "cache")     \
  X(Reduce, "reduce")   \
  X(ArgReduce, "argReduce")

// Steps of their own, on stored inputs.
#define LAZULI_ROUTINES(X)            \
  X(Scan, "scan")                     \
  X(Assemble, "assemble")             \
  X(MatMul, "matmul")                 \
  X(Pack, "pack")                     \
  X(Convolution, "convolution")       \
  X(Attention, "attention")           \
  X(WindowGradient, "windowGradient") \
  X(Sort, "sort")                     \
  X(Gather, "gather")                 \
  X(Scatter, "scatter")               \
  X(SortedSearch, "searchSorted")     \
  X(BinCount, "bincount")             \
  X(TruePositions, "nonzero")         \
  X(Solver, "solver")                 \
  X(Decomposition, "decomposition")   \
  X(Fft, "fft")                       \
  X(Random, "random")                 \
  X(Loop, "iterate")                  \
  X(Check, "require")

#define LAZULI_PRIMITIVES(X) \
  LAZULI_ARGUMENTS(X) LAZULI_READINGS(X) LAZULI_ELEMENTWISE(X) LAZULI_SINKS(X) LAZULI_ROUTINES(X)

// With one of the lists above, the labels for all its primitives.
#define LAZULI_KIND_CASE(Name, name) case Kind::Name:

namespace lazuli {

enum class Kind : uint8_t {
#define LAZULI_KIND(Name, name) Name,
  LAZULI_PRIMITIVES(LAZULI_KIND)
#undef LAZULI_KIND
};

#define LAZULI_KIND_OF(Name, name) \
  constexpr Kind kindOf(const prim::Name&) { return Kind::Name; }
LAZULI_PRIMITIVES(LAZULI_KIND_OF)
#undef LAZULI_KIND_OF

inline constexpr const char* kKindNames[] = {
#define LAZULI_NAME(Name, name) name,
    LAZULI_PRIMITIVES(LAZULI_NAME)
#undef LAZULI_NAME
};

constexpr const char* nameOf(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

enum class Family : uint8_t { Argument, Reading, Elementwise, Sink, Routine };

constexpr Family familyOf(Kind kind) {
  switch (kind) {
    LAZULI_ARGUMENTS(LAZULI_KIND_CASE) return Family::Argument;
    LAZULI_READINGS(LAZULI_KIND_CASE) return Family::Reading;
    LAZULI_ELEMENTWISE(LAZULI_KIND_CASE) return Family::Elementwise;
    LAZULI_SINKS(LAZULI_KIND_CASE) return Family::Sink;
    LAZULI_ROUTINES(LAZULI_KIND_CASE) break;
  }
  return Family::Routine;
}

}  // namespace lazuli
