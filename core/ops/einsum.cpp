#include "core/ops/einsum.h"

#include "core/base/error.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {
namespace {

// A label is a letter's code. The axes of an ellipsis are numbered from its last, which is how they
// broadcast, and so have labels below kMaxRank.
using Labels = Axes;
constexpr int kEllipsis = '.';
constexpr int kLabelCount = 'z' + 1;

constexpr size_t kMaxEinsumOperands = 64;
// What a symbolic size counts as, in choosing the order of the products.
constexpr double kTypicalSize = 256;

// A value with a label for each axis.
struct Term {
  Value value;
  Labels labels;
};
using Terms = std::vector<Term>;

// Those of `labels` that `others` has, or with `shared` false, those that it lacks.
Labels filterLabels(const Labels& labels, const Labels& others, bool shared) {
  Labels kept;
  for (const int label : labels) {
    if (others.contains(label) == shared) kept.push_back(label);
  }
  return kept;
}

Labels within(const Labels& labels, const Labels& others) {
  return filterLabels(labels, others, true);
}

Labels without(const Labels& labels, const Labels& others) {
  return filterLabels(labels, others, false);
}

Labels unionOf(Labels labels, const Labels& more) {
  labels.append(without(more, labels));
  return labels;
}

[[noreturn]] void refuseSpec(const char* pattern, std::string_view spec, std::string_view part) {
  fail(ErrorCode::InvalidArgument, pattern, spec, part);
}

Labels parseLabels(std::string_view text, std::string_view spec) {
  Labels labels;
  int dots = 0;
  bool isValid = true;
  for (const char character : text) {
    if (character == '.') {
      if (++dots == 1) labels.push_back(kEllipsis);
    } else if (character != ' ') {
      const int lower = character | ('a' - 'A');
      isValid = isValid && lower >= 'a' && lower <= 'z' && dots % 3 == 0;
      labels.push_back(character);
    }
  }
  if (!isValid || (dots != 0 && dots != 3))
    refuseSpec("'{}' in '{}' must be letters, with at most one '...'", text, spec);
  return labels;
}

void expandEllipsis(Labels& labels, int count) {
  const int at = labels.indexOf(kEllipsis);
  if (at < 0) return;
  labels.erase(at);
  for (int label = 0; label < count; ++label) labels.insert(at, label);
}

// Fills in the labels of `terms`, and returns those of the output.
Labels parseSpec(std::string_view spec, Terms& terms) {
  constexpr size_t kNowhere = std::string_view::npos;
  const size_t arrow = spec.find("->");
  if (arrow != kNowhere && spec.find("->", arrow + 2) != kNowhere)
    refuseSpec("'{}' has more than one '{}'", spec, "->");
  std::string_view inputs = spec.substr(0, arrow);
  const size_t named = std::ranges::count(inputs, ',') + 1;
  if (named != terms.size())
    fail(ErrorCode::InvalidArgument, "'{}' names {} operands, but got {}", spec, named,
         terms.size());

  int uses[kLabelCount] = {};
  for (Term& term : terms) {
    const std::string_view text = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(text.size() + 1, inputs.size()));
    term.labels = parseLabels(text, spec);
    expandEllipsis(term.labels, term.value.rank() - term.labels.size() + 1);
    if (term.labels.size() != term.value.rank())
      refuseSpec("'{}' does not match shape {}", text, toString(term.value.shape()));
    for (const int label : term.labels) ++uses[label];
  }

  Labels output{kEllipsis};
  for (int label = 'A'; label < kLabelCount; ++label) {
    if (uses[label] == 1) output.push_back(label);
  }
  if (arrow != kNowhere) output = parseLabels(spec.substr(arrow + 2), spec);
  int unnamed = 0;
  while (uses[unnamed] > 0) ++unnamed;
  if (unnamed > 0 && !output.contains(kEllipsis))
    refuseSpec("the output of '{}' needs '...', which stands for {} axes", spec, toString(unnamed));
  expandEllipsis(output, unnamed);
  for (int at = 0; at < output.size(); ++at) {
    const char letter = static_cast<char>(output[at]);
    if (uses[output[at]] == 0)
      refuseSpec("no operand of '{}' has the label '{}'", spec, {&letter, 1});
    if (output.indexOf(letter) < at)
      refuseSpec("the output of '{}' repeats '{}'", spec, {&letter, 1});
  }
  return output;
}

void checkSameSize(int label, Dim a, Dim b) {
  if (a == b) return;
  char name[] = "the label '?'";
  name[sizeof(name) - 3] = static_cast<char>(label);
  const std::string_view what = label < kMaxRank ? "an axis of '...'" : name;
  fail(ErrorCode::CannotBroadcast, "{} has the sizes {} and {}", what, a, b);
}

void takeDiagonals(Term& term) {
  for (int axis = term.labels.size() - 1; axis > 0; --axis) {
    const int first = term.labels.indexOf(term.labels[axis]);
    if (first == axis) continue;
    checkSameSize(term.labels[axis], term.value.shape()[first], term.value.shape()[axis]);
    term.value = diagonal(term.value, first, axis);
    term.labels.erase(axis);
  }
}

DType einsumDType(const Values& operands) {
  // Starts from a float if there is one: f16 holds both u8 and i8, but not the i16 that they make.
  DType dtype = operands[0].dtype();
  for (const Value& operand : operands) {
    if (!isInexact(dtype) && isInexact(operand.dtype())) dtype = operand.dtype();
  }
  for (const Value& operand : operands) dtype = promote(dtype, operand.dtype());
  return dtype;
}

Value castIfOther(const Value& x, DType dtype) { return x.dtype() == dtype ? x : cast(x, dtype); }

// A result in f16 is rounded once, at the end, as that of `matmul` is.
DType workingDType(const Value& x) { return isHalf(x.dtype()) ? DType::F32 : x.dtype(); }
Value inWorkingDType(const Value& x) { return castIfOther(x, workingDType(x)); }

// The size of each label in `term`, or 1 if it lacks the label.
Shape sizesIn(const Term& term, const Labels& labels) {
  Shape sizes;
  for (const int label : labels) {
    const int axis = term.labels.indexOf(label);
    sizes.push_back(axis < 0 ? 1 : term.value.shape()[axis]);
  }
  return sizes;
}

Integers axesIn(const Term& term, const Labels& labels) {
  Integers axes;
  for (const int label : within(labels, term.labels)) axes.push_back(term.labels.indexOf(label));
  return axes;
}

void sumAllBut(Term& term, const Labels& kept) {
  const Labels summed = without(term.labels, kept);
  if (summed.empty()) return;
  const Over over{axesIn(term, summed)};
  const Value& x = term.value;
  // Axes of size 1 need no arithmetic.
  term.value = sizeOf(sizesIn(term, summed)) == 1
                   ? squeeze(x, over.axes)
                   : castIfOther(sum(inWorkingDType(x), over), workingDType(x));
  term.labels = within(term.labels, kept);
}

// The term's axes in the order of `labels`, under `shape`.
Value arrangeAs(const Term& term, const Labels& labels, const Shape& shape) {
  return reshape(transpose(term.value, axesIn(term, labels)), shape);
}

Value alignTo(const Term& term, const Labels& labels) {
  return arrangeAs(term, labels, sizesIn(term, labels));
}

Value asMatrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  Shape shape = sizesIn(term, batch);
  shape.push_back(sizeOf(sizesIn(term, rows)));
  shape.push_back(sizeOf(sizesIn(term, columns)));
  return arrangeAs(term, unionOf(unionOf(batch, rows), columns), shape);
}

// The product of two terms, summed over the labels that are not `needed`.
Term contract(const Term& a, const Term& b, const Labels& needed, const Labels& output) {
  const Labels shared = within(a.labels, b.labels);
  const Labels batch = within(shared, needed);
  const Labels inner = without(shared, needed);
  const Labels rows = without(a.labels, shared);
  const Labels columns = without(b.labels, shared);
  const Labels outer = unionOf(batch, rows);
  Term product{{}, unionOf(outer, columns)};
  Labels& labels = product.labels;

  if (inner.empty() || labels.size() == batch.size()) {
    // In the output's order, so that the result needs no transpose.
    labels = unionOf(unionOf(without(labels, output), within(output, labels)), inner);
    const Value left = inWorkingDType(alignTo(a, labels));
    product.value = mul(left, inWorkingDType(alignTo(b, labels)));
    sumAllBut(product, needed);
    return product;
  }
  const int columnsAt = columns.empty() ? -1 : output.indexOf(columns[0]);
  if (columnsAt >= 0 && !rows.empty() && columnsAt < output.indexOf(rows[0]))
    return contract(b, a, needed, output);
  Shape shape = sizesIn(a, outer);
  shape.append(sizesIn(b, columns));
  const Value left = asMatrices(a, batch, rows, inner);
  product.value =
      reshape(matmul(left, asMatrices(b, batch, inner, columns), workingDType(left)), shape);
  return product;
}

// The labels that the output has, or a term other than these two.
Labels neededBeyond(const Terms& terms, const Term& a, const Term& b, Labels output) {
  for (const Term& term : terms) {
    if (&term != &a && &term != &b) output.append(term.labels);
  }
  return output;
}

double estimateSize(const Labels& labels, const Dim* sizes) {
  double size = 1;
  for (const int label : labels)
    size *= sizes[label].isSymbolic() ? kTypicalSize : static_cast<double>(sizes[label].value());
  return size;
}

// Contracts the pair that shrinks the data most, with fewer multiplications settling a tie.
void contractBestPair(Terms& terms, const Labels& output, const Dim* sizes) {
  Term* bestA = nullptr;
  Term* bestB = nullptr;
  double leastGrowth = 0;
  double leastWork = 0;
  Term* const end = terms.data() + terms.size();
  for (Term* a = terms.data(); a != end; ++a) {
    for (Term* b = a + 1; b != end; ++b) {
      const Labels all = unionOf(a->labels, b->labels);
      const double growth = estimateSize(within(all, neededBeyond(terms, *a, *b, output)), sizes) -
                            estimateSize(a->labels, sizes) - estimateSize(b->labels, sizes);
      const double work = estimateSize(all, sizes);
      if (bestA != nullptr && (growth == leastGrowth ? work >= leastWork : growth > leastGrowth))
        continue;
      bestA = a;
      bestB = b;
      leastGrowth = growth;
      leastWork = work;
    }
  }
  // The product goes first, and the others keep their order.
  *bestA = contract(*bestA, *bestB, neededBeyond(terms, *bestA, *bestB, output), output);
  for (Term* term = bestA; term != terms.data(); --term) std::swap(term[0], term[-1]);
  for (Term* term = bestB + 1; term != end; ++term) std::swap(term[0], term[-1]);
  terms.pop_back();
}

}  // namespace

Value einsum(std::string_view spec, const Values& operands) {
  if (operands.size() > kMaxEinsumOperands) {
    fail(ErrorCode::LimitExceeded, "there may be {} operands, got {}", kMaxEinsumOperands,
         operands.size());
  }
  Terms terms(operands.size());
  for (size_t at = 0; at < terms.size(); ++at) terms[at].value = operands[at];
  const Labels output = parseSpec(spec, terms);
  const DType dtype = einsumDType(operands);

  Dim sizes[kLabelCount];
  std::ranges::fill(sizes, 1);
  for (Term& term : terms) takeDiagonals(term);
  for (const Term& term : terms) {
    for (int axis = 0; axis < term.labels.size(); ++axis) {
      const int label = term.labels[axis];
      const Dim size = term.value.shape()[axis];
      if (sizes[label] == 1) sizes[label] = size;
      if (size != 1) checkSameSize(label, sizes[label], size);
    }
  }
  for (Term& term : terms) {
    // An axis that broadcasts is as if it were not there.
    Labels kept;
    for (int axis = 0; axis < term.labels.size(); ++axis) {
      if (term.value.shape()[axis] == sizes[term.labels[axis]]) kept.push_back(term.labels[axis]);
    }
    term.value = castIfOther(term.value, dtype);
    sumAllBut(term, kept);
  }
  for (Term& term : terms) sumAllBut(term, neededBeyond(terms, term, term, output));
  while (terms.size() > 1) contractBestPair(terms, output, sizes);
  return asContiguous(castIfOther(alignTo(terms[0], output), dtype));
}

}  // namespace lazuli::ops
