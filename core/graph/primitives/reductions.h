// The primitives that combine elements along axes, by Add, Mul, Maximum or Minimum.
#pragma once

#include "core/base/opcode.h"
#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// It drops `axes`, which are ascending.
struct Reduce {
  Opcode combiner;
  Axes axes;
  // A sum of f32 or f64 in units of `sumUnit`, which is finite whenever its terms are.
  bool isScaled = false;
  LAZULI_FIELDS(combiner, axes, isScaled)
};

// The i32 position of an extreme, in row-major order of `axes`.
struct ArgReduce {
  Opcode combiner;
  Axes axes;
  LAZULI_FIELDS(combiner, axes)
};

// Its input is contiguous and not narrow. Of complex ones, it has only the products of c128.
struct Scan {
  Opcode combiner;
  int axis;
  LAZULI_FIELDS(combiner, axis)
};

}  // namespace prim

Value makeReduce(const prim::Reduce& reduce, const Value& x);
Value makeArgReduce(const prim::ArgReduce& reduce, const Value& x);
Value makeScan(const prim::Scan& scan, const Value& x);

// A power of two that is at least `count`.
double sumUnit(int64_t count);

}  // namespace lazuli
