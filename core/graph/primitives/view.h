// A layout over the row-major elements of another node. `graph/view.h` makes and reads them.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {

// A condition on symbolic sizes, which can be checked only once they are bound.
struct Guard {
  enum class Reason : uint8_t {
    Slice,
    Window,
    TopCount,
    Reshape,
    NotEmpty,
    Squeeze,
    Fits,
    Extent,
    LongerSide,
    Assumed
  };

  Dim margin;  // must not be negative
  Reason reason;
  LAZULI_FIELDS(margin, reason)

  void check(const Bindings& bindings) const;
};

// Views of views fold into one layout over their base, from which the value that a view was taken
// of cannot be told. So for gradients, a view records how it was derived from that, its origin.
struct Derivation {
  static constexpr bool kIsLineage = true;

  enum class Form : uint8_t {
    Unknown,    // any layout, from `makeView`
    Reshape,    // the same elements in the same order
    Stop,       // the same, but no gradient passes
    Peaked,     // the same, used only up to a shift along an axis, whose peak is 0
    Pooled,     // the same, read only by a max pool, whose strides and padding before are `strides`
    Permute,    //
    Flip,       //
    Broadcast,  //
    Select,     // no element twice
    Window,     //
  };

  Form form;
  // Permute's order, Flip's axes, or the one axis of Peaked and Window.
  Axes axes{};
  int64_t windowStep = 0;
  // Of Select, as if the origin were row-major.
  Offset offset{};
  Dims strides{};
  LAZULI_FIELDS(form, axes, windowStep, offset, strides)
};

namespace prim {

// Inputs: the base, which is not a view; for a `packed()` tensor, its panels; and the origin, if
// that is a view.
struct View {
  // Of a slice of a computed value. A plan is not told the offset, and this is what it may assume.
  enum class Reach : uint8_t {
    Anywhere,
    Box,        // see `graph/box.h`
    RowStarts,  // a box of a Sort, which starts where the rows do
    AsOrigin,   // its origin's box in another arrangement, and so at the same offset
  };

  Offset offset;
  Dims strides;
  std::vector<Guard> guards;
  Derivation derivation;
  Reach reach = Reach::Anywhere;
  LAZULI_FIELDS(offset, strides, guards, derivation, reach)
};

}  // namespace prim

}  // namespace lazuli
