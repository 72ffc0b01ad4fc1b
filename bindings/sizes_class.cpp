// Arithmetic on symbolic sizes.
#include "bindings/embind.h"

namespace lazuli::bindings {
namespace {

struct Sizes {
  static double returnDim(Dim dim) {
    Results().add(dim);
    return 0;
  }

  static double symbol() { return returnDim(Dim::symbol(kArguments[0].text("the name"))); }
  static Dim left() { return kArguments[0].dim("the size"); }
  static Dim right() { return kArguments[1].dim("the operand"); }
  static int64_t divisor() { return kArguments[1].integer("the divisor"); }
  static double add() { return returnDim(left() + right()); }
  static double sub() { return returnDim(left() - right()); }
  static double mul() { return returnDim(left() * right()); }
  static double floorDiv() { return returnDim(left().floorDiv(divisor())); }
  static double ceilDiv() { return returnDim(left().ceilDiv(divisor())); }
  static double mod() { return returnDim(left().mod(divisor())); }

  static double substitute() {
    Bindings bindings;
    kArguments[1].forEach("", [&](Argument entry) {
      const Argument name = entry.first();
      bindings.bind(Dim::symbol(name.text("")), name.next().integer("each size"));
    });
    return returnDim(left().substitute(bindings));
  }

  static double spell() {
    message = toString(left());
    return 0;
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(sizes) {
  emscripten::class_<Sizes>("Sizes")
      .GUARDED(Sizes, symbol)
      .GUARDED(Sizes, add)
      .GUARDED(Sizes, sub)
      .GUARDED(Sizes, mul)
      .GUARDED(Sizes, floorDiv)
      .GUARDED(Sizes, ceilDiv)
      .GUARDED(Sizes, mod)
      .GUARDED(Sizes, substitute)
      .GUARDED(Sizes, spell);
}

}  // namespace lazuli::bindings
