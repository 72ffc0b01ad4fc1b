#include "core/secure/protocols.h"

namespace lazuli::secure {
namespace {

Value sumOf(const Value& a, const Value& b) { return combine(Opcode::Add, a, b); }
Value differenceOf(const Value& a, const Value& b) { return combine(Opcode::Sub, a, b); }

Value localProduct(const Value& a, const Value& b, const Algebra& algebra, bool isMatrix) {
  return isMatrix ? matrixProduct(a, b) : combine(algebra.mul, a, b);
}

// A term at each party; the three add up to the product. They are not safe to send as they are.
Values productTerms(const Shared& a, const Shared& b, const Algebra& algebra, bool isMatrix) {
  Values terms;
  for (int own = 0; own < 6; own += 2) {
    const Value both = combine(algebra.add, b[own], b[own + 1]);
    const Value first = localProduct(a[own], both, algebra, isMatrix);
    terms.push_back(
        combine(algebra.add, first, localProduct(a[own + 1], b[own], algebra, isMatrix)));
  }
  return terms;
}

// The top bit of `x`, and its other bits shifted down.
Values splitAtTopBit(const Value& x, int shift) {
  const int top = 8 * bytesOf(x.dtype()) - 1;
  Values parts(2, combine(Opcode::ShiftRight, x, top));
  parts[1] = combine(Opcode::ShiftRight, combine(Opcode::And, x, bitAt(top) - 1), shift);
  return parts;
}

// Dalskov, Escudero and Keller (PoPETs 2020). Parties 0 and 1 open c = x + 2^(l-2) + r between
// them, and party 2, which never sees c, deals them shares of the parts of r. It takes r to be
// their two pads less its own term, so a product needs no round of its own first.
Shared truncateTerms(const Values& terms, int shift, const Axes& parties) {
  const int width = widthOf(terms);
  const Value biased = combine(Opcode::Add, terms[0], bitAt(width - 2));
  const uint128_t bias = bitAt(width - 2 - shift);
  if (isPublic(terms)) {
    const Value sum = sumOf(sumOf(biased, terms[1]), terms[2]);
    return offset(known(combine(Opcode::ShiftRight, sum, shift)), -bias);
  }
  const Party dealer = parties[2];

  Values padded(2);
  Value r = differenceOf(zerosLike(biased), terms[2]);
  for (const int i : {0, 1}) {
    const Values pad = drawMask(biased, {parties[i], dealer});
    padded[i] = sumOf(i == 0 ? biased : terms[1], pad[0]);
    r = sumOf(r, pad[1]);
  }
  const Values parts = splitAtTopBit(r, shift);
  const Values topOfR = sharePair(parts[0], dealer, parties);
  const Values restOfR = sharePair(parts[1], dealer, parties);

  Shared result(6);
  Values remainders(2);
  for (const int i : {0, 1}) {
    const Values c =
        splitAtTopBit(sumOf(padded[i], send(padded[1 - i], parties[1 - i], parties[i])), shift);
    // The lower bits carried if the top bits of c and r differ, which is linear once c is known.
    const Value sign = combine(Opcode::Add, combine(Opcode::Mul, c[0], -uint128_t{2}), 1);
    Value carry = combine(Opcode::Mul, topOfR[i], sign);
    if (i == 0) carry = sumOf(carry, c[0]);
    Value share = differenceOf(combine(Opcode::ShiftLeft, carry, width - 1 - shift), restOfR[i]);
    if (i == 0) share = sumOf(share, combine(Opcode::Sub, c[1], bias));

    // The dealer's two shares of the result are masks, and the third is what is left.
    const Values mask = drawMask(share, {parties[i], dealer});
    result[i == 0 ? 0 : 3] = mask[0];
    result[i == 0 ? 5 : 4] = mask[1];
    remainders[i] = differenceOf(share, mask[0]);
  }
  for (const int i : {0, 1})
    result[1 + i] = sumOf(remainders[i], send(remainders[1 - i], parties[1 - i], parties[i]));
  return result;
}

}  // namespace

Values sharePair(const Value& value, Party owner, const Axes& pair) {
  // An owner within the pair keeps the difference, and so sends nothing.
  const int masked = owner == pair[0] ? 1 : 0;
  const Values mask = drawMask(value, {pair[masked], owner});
  Values shares(2, mask[0]);
  shares[1 - masked] =
      send(combine(algebraOf(value.dtype()).sub, value, mask[1]), owner, pair[1 - masked]);
  return shares;
}

Value revealPair(const Values& shares, const Axes& pair, Party receiver) {
  // Without a fresh share of zero, a receiver could learn how the value came to be split.
  const Algebra& algebra = algebraOf(shares[0].dtype());
  const Values mask = drawMask(shares[0], pair);
  const Value first = send(combine(algebra.add, shares[0], mask[0]), pair[0], receiver);
  return combine(algebra.add, first,
                 send(combine(algebra.sub, shares[1], mask[1]), pair[1], receiver));
}

Shared Trio::share(const Value& value, Party owner, const Algebra& algebra) const {
  Shared result(6, zerosLike(value));
  const int member = parties.indexOf(owner);
  // A member leaves zero the share that it does not hold. An outsider masks two.
  const int last = member < 0 ? 2 : member + 1;
  Value rest = value;
  for (int i = std::max(member, 0); i <= last; ++i) {
    const int own = i % 3;
    const int previous = (i + 2) % 3;
    Values copies(2);
    if (i < last) {
      Axes holders{parties[own], parties[previous]};
      if (member < 0) holders.push_back(owner);
      copies = drawMask(value, holders);
      rest = combine(algebra.sub, rest, copies[holders.indexOf(owner)]);
    } else {
      copies[0] = send(rest, owner, parties[own]);
      copies[1] = send(rest, owner, parties[previous]);
    }
    result[own + own] = copies[0];
    result[previous + previous + 1] = copies[1];
  }
  return result;
}

Value Trio::reveal(const Shared& x, Party receiver) const {
  // The two members after the receiver hold all three shares between them.
  const int first = (parties.indexOf(receiver) + 1) % 3;
  const int second = (first + 1) % 3;
  Values shares(2, x[second + second + 1]);
  shares[0] = combine(algebraOf(x[0].dtype()).add, x[first + first], x[first + first + 1]);
  return revealPair(shares, {parties[first], parties[second]}, receiver);
}

Shared Trio::multiply(const Shared& a, const Shared& b, const Algebra& algebra,
                      bool isMatrix) const {
  Shared result(6);
  if (const bool isLeft = isPublic(a); isLeft || isPublic(b)) {
    const Shared& shares = isLeft ? a : b;
    const Value factor =
        combine(algebra.add, combine(algebra.add, shares[0], shares[1]), shares[3]);
    for (int i = 0; i < 6; ++i)
      result[i] = localProduct(isLeft ? factor : a[i], isLeft ? b[i] : factor, algebra, isMatrix);
    return result;
  }
  // The masks add up to zero, and the receiver of a term lacks one of the two on it.
  Values terms = productTerms(a, b, algebra, isMatrix);
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3;
    const Values mask = drawMask(terms[i], {parties[i], parties[next]});
    terms[i] = combine(algebra.add, terms[i], mask[0]);
    terms[next] = combine(algebra.sub, terms[next], mask[1]);
  }
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3;
    result[i + i] = terms[i];
    result[i + i + 1] = send(terms[next], parties[next], parties[i]);
  }
  return result;
}

Shared Trio::truncate(const Shared& x, int shift) const {
  if (shift <= 0) return each(Opcode::ShiftLeft, x, -shift);
  Values terms;
  for (int own = 0; own < 6; own += 2) terms.push_back(x[own]);
  return truncateTerms(terms, shift, parties);
}

Shared Trio::product(const Shared& a, const Shared& b, int shift, bool isMatrix) const {
  if (shift <= 0) return truncate(multiply(a, b, kRing, isMatrix), shift);
  return truncateTerms(productTerms(a, b, kRing, isMatrix), shift, parties);
}

}  // namespace lazuli::secure
