#include "core/secure/circuits.h"

#include "core/ops/operand.h"

namespace lazuli::secure {
namespace {

DType wordFor(int bits) {
  if (bits > 32) return bits > 64 ? DType::U128 : DType::U64;
  if (bits > 16) return DType::U32;
  return bits > 8 ? DType::U16 : DType::U8;
}

// In the narrowest word that holds them. Below a byte, the bits above `count` mean nothing.
Shared lowerHalf(const Shared& words, int count) { return castEach(words, wordFor(count)); }
Shared upperHalf(const Shared& words, int count) {
  return lowerHalf(each(Opcode::ShiftRight, words, count), count);
}
Shared lowestBit(const Shared& words) { return castEach(each(Opcode::And, words, 1), DType::Bool); }

// A secret is x0 + x1, which party 0 knows, plus x2, which the other two know. Once each is passed
// through `change`, these share them anew, in another algebra.
using Change = Value (*)(const Value&, DType);

Shared firstAddend(const Trio& trio, const Shared& x, Change change, DType dtype,
                   const Algebra& algebra) {
  const Value addend = change(combine(algebraOf(x[0].dtype()).add, x[0], x[1]), dtype);
  return addend->symbolic ? trio.share(addend, trio.parties[0], algebra) : known(addend);
}

Shared secondAddend(const Shared& x, Change change, DType dtype) {
  Shared result(6, zerosLike(change(x[3], dtype)));
  for (const int copy : {3, 4}) result[copy] = change(x[copy], dtype);
  return result;
}

// Rotates the top bit to position 0, then moves each bit to the reverse of its position. Neighbours
// then lie half a word apart at every level of a tree, and each level halves what is sent.
Value inTreeOrder(const Value& x, DType dtype) {
  const int width = 8 * bytesOf(dtype);
  Value word = combine(Opcode::Xor, combine(Opcode::ShiftLeft, x, 1),
                       combine(Opcode::ShiftRight, x, width - 1));
  for (int low = 1, high = width / 2; low < high; low *= 2, high /= 2) {
    uint128_t moving = 0;
    for (int position = 0; position < width; ++position) {
      if ((position & (low | high)) == low) moving |= bitAt(position);
    }
    const Value partner = combine(Opcode::ShiftRight, word, high - low);
    const Value changed = combine(Opcode::And, combine(Opcode::Xor, word, partner), moving);
    word = combine(Opcode::Xor, word, changed);
    word = combine(Opcode::Xor, word, combine(Opcode::ShiftLeft, changed, high - low));
  }
  return word;
}

}  // namespace

Shared isNegative(const Trio& trio, const Shared& x) {
  const Shared a = firstAddend(trio, x, inTreeOrder, x[0].dtype(), kBits);
  const Shared b = secondAddend(x, inTreeOrder, x[0].dtype());
  Shared propagates = exclusiveOr(a, b);
  const Shared topBits = lowestBit(propagates);
  // Only the carry into the top bit is needed, so this is one tree and not a whole adder.
  Shared generates = trio.multiply(each(Opcode::And, a, ~uint128_t{1}), b, kBits);
  for (int half = widthOf(x) / 2; half > 0; half /= 2) {
    const Shared upper = upperHalf(propagates, half);
    const Shared passed = trio.multiply(upper, lowerHalf(generates, half), kBits);
    generates = exclusiveOr(upperHalf(generates, half), passed);
    propagates = trio.multiply(upper, lowerHalf(propagates, half), kBits);
  }
  return exclusiveOr(topBits, lowestBit(generates));
}

Shared isZero(const Trio& trio, const Shared& x) {
  const Shared a = firstAddend(trio, x, ops::convert, x[0].dtype(), kBits);
  const Shared b = secondAddend(times(x, ~uint128_t{0}), ops::convert, x[0].dtype());
  Shared agree = offset(exclusiveOr(a, b), ~uint128_t{0}, kBits);
  for (int half = widthOf(x) / 2; half > 0; half /= 2) {
    const Shared upper = upperHalf(agree, half);
    agree = trio.multiply(upper, lowerHalf(agree, half), kBits);
  }
  return lowestBit(agree);
}

// A Kogge-Stone adder.
Shared decompose(const Trio& trio, const Shared& x, int count) {
  const Shared a = firstAddend(trio, x, ops::convert, wordFor(count), kBits);
  const Shared b = secondAddend(x, ops::convert, wordFor(count));
  Shared propagates = exclusiveOr(a, b);
  Shared generates = trio.multiply(a, b, kBits);
  for (int span = 1; span < widthOf(a); span *= 2) {
    generates = exclusiveOr(
        generates, trio.multiply(propagates, each(Opcode::ShiftLeft, generates, span), kBits));
    propagates = trio.multiply(propagates, each(Opcode::ShiftLeft, propagates, span), kBits);
  }
  return exclusiveOr(exclusiveOr(a, b), each(Opcode::ShiftLeft, generates, 1));
}

Shared leadingOne(const Trio& trio, Shared words) {
  for (int span = 1; span < widthOf(words); span *= 2) {
    const Shared above = each(Opcode::ShiftRight, words, span);
    words = exclusiveOr(exclusiveOr(words, above), trio.multiply(words, above, kBits));
  }
  return exclusiveOr(words, each(Opcode::ShiftRight, words, 1));
}

Shared parity(const Shared& words) {
  Shared folded = words;
  for (int half = widthOf(words) / 2; half > 0; half /= 2)
    folded = exclusiveOr(upperHalf(folded, half), lowerHalf(folded, half));
  return lowestBit(folded);
}

Shared toRing(const Trio& trio, const Shared& bit, DType ring) {
  const Shared a = firstAddend(trio, bit, ops::convert, ring, kRing);
  const Shared b = secondAddend(bit, ops::convert, ring);
  return minus(plus(a, b), times(trio.multiply(a, b), 2));
}

Shared choose(const Trio& trio, const Shared& bit, const Shared& ifSet, const Shared& otherwise) {
  const DType dtype = ifSet[0].dtype();
  const Algebra& algebra = algebraOf(dtype);
  const Shared weight = dtype == DType::Bool ? bit : toRing(trio, bit, dtype);
  return each(algebra.add, otherwise,
              trio.multiply(weight, each(algebra.sub, ifSet, otherwise), algebra));
}

}  // namespace lazuli::secure
