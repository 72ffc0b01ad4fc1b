#include "core/ops/slice.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/derived_views.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

// What the ranges pick, of a value and of a row-major one of its shape.
struct Selection {
  Layout layout;
  Layout place;
  // Of the value's axes, those that a single index did not drop.
  Axes keptAxes;
  Dims margins;

  Value guard(Value x) const {
    for (const Dim margin : margins) x = guarded(x, margin, Guard::Reason::Slice);
    return x;
  }
};

struct Run {
  Dim start;
  Dim length;
};

// What must not be negative. Only the symbolic ones are kept, since the others are checked at once.
struct Margins {
  Dims& symbolic;
  bool isBroken = false;

  void need(Dim margin) {
    if (margin.isSymbolic()) symbolic.push_back(margin);
    isBroken |= margin.isKnownBelow(0);
  }
};

constexpr Range kWholeAxis;

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

Dim fromEnd(Dim position, Dim size) {
  return position.isKnownBelow(0) ? position + size : position;
}

Run resolveSpan(const Range& range, Dim size, Margins& margins) {
  const bool forward = range.step > 0;
  const Dim low = forward ? 0 : -1;
  const Dim high = size + low;
  const auto bound = [&](const std::optional<Dim>& given, Dim open) {
    if (!given) return open;
    const Dim position = fromEnd(*given, size);
    if (size.isSymbolic() || position.isSymbolic()) return position;
    return Dim(std::clamp(position.value(), low.value(), high.value()));
  };
  const Dim start = bound(range.start, forward ? low : high);
  const Dim stop = bound(range.stop, forward ? high : low);
  const Dim first = forward ? start : stop;
  const Dim last = forward ? stop : start;
  const Run run{start,
                range.step == 1 ? last - first : (last - first).ceilDiv(std::abs(range.step))};
  if (first != low || last != high) {
    for (const Dim margin : {first - low, high - last, last - first}) margins.need(margin);
  }
  // Clamping must not hide a start past the end, or bounds that are the wrong way round.
  if (!range.start || size.isSymbolic()) return run;
  const int direction = forward ? 1 : -1;
  const Dim given = fromEnd(*range.start, size);
  margins.need(((forward ? high : low) - given) * direction);
  if (range.stop) margins.need((fromEnd(*range.stop, size) - given) * direction);
  return run;
}

Run resolveRun(const Range& range, const Shape& shape, int axis, Margins margins) {
  const Dim size = shape[axis];
  if (range.form == Range::Form::Single) {
    const Run run{fromEnd(range.start.value_or(0), size), 1};
    margins.need(run.start);
    margins.need(size - 1 - run.start);
    if (margins.isBroken) {
      fail(ErrorCode::IndexOutOfBounds, "index {} is out of range for axis {} of shape {}",
           range.start.value_or(0), axis, shape);
    }
    return run;
  }
  if (range.step == 0) fail(ErrorCode::InvalidArgument, "a range's step must not be 0");
  if (size == 0) return {0, 0};
  const Run run = resolveSpan(range, size, margins);
  if (margins.isBroken) {
    const auto spell = [](const std::optional<Dim>& bound) {
      return bound ? toString(*bound) : "";
    };
    fail(ErrorCode::SliceOutOfBounds,
         "range {}:{}:{} starts past its stop, or past the end of axis {} of shape {}",
         spell(range.start), spell(range.stop), range.step, axis, shape);
  }
  return run;
}

Selection select(const Node& x, std::span<const Range> ranges) {
  const Shape& shape = x.shape;
  const auto ellipses = std::ranges::count(ranges, Range::Form::Ellipsis, &Range::form);
  const auto given = std::ssize(ranges) - ellipses;
  if (ellipses > 1) fail(ErrorCode::InvalidArgument, "only one range may be '...'");
  if (given > shape.size()) {
    fail(ErrorCode::AxesOutOfBounds, "{} ranges are too many for shape {}", given, shape);
  }
  const Layout whole = Layout::rowMajor(shape);
  const Dims& strides = x.kind == Kind::View ? x.as<prim::View>().strides : whole.strides;
  Selection selection{{{}, {}, offsetOf(x)}, {}, {}, {}};
  auto next = ranges.begin();
  for (int axis = 0, unnamed = shape.size() - static_cast<int>(given); axis < shape.size();
       ++axis) {
    if (next != ranges.end() && next->form == Range::Form::Ellipsis && unnamed-- == 0) ++next;
    const bool isWhole = next == ranges.end() || next->form == Range::Form::Ellipsis;
    const Range& range = isWhole ? kWholeAxis : *next++;
    const Run run =
        isWhole ? Run{0, shape[axis]} : resolveRun(range, shape, axis, {selection.margins});
    const auto narrow = [&](Layout& layout, Dim stride) {
      layout.offset = layout.offset + run.start * stride;
      if (range.form == Range::Form::Single) return;
      layout.shape.push_back(run.length);
      layout.strides.push_back(run.length.isKnownBelow(2) ? stride : stride * range.step);
    };
    narrow(selection.layout, strides[axis]);
    narrow(selection.place, whole.strides[axis]);
    if (range.form == Range::Form::Span) selection.keptAxes.push_back(axis);
  }
  return selection;
}

}  // namespace

Range Range::parse(std::string_view text) {
  if (trim(text) == "...") return {Form::Ellipsis, std::nullopt, std::nullopt, 1};
  const auto reject = [&] {
    fail(ErrorCode::InvalidArgument,
         "'{}' is not a range such as '2', '1:', '::-1' or '...'; pass one range for each axis",
         text);
  };
  std::array<std::optional<int64_t>, 3> fields;
  size_t count = 0;
  for (size_t from = 0; from <= text.size(); ++count) {
    const size_t to = std::min(text.find(':', from), text.size());
    const std::string_view field = trim(text.substr(from, to - from));
    from = to + 1;
    if (count == fields.size()) reject();
    if (field.empty()) continue;
    int64_t number = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
    if (error != std::errc() || end != field.data() + field.size()) reject();
    fields[count] = std::clamp(number, -(int64_t{1} << 53), int64_t{1} << 53);
  }
  if (count > 1) return {Form::Span, fields[0], fields[1], fields[2].value_or(1)};
  if (!fields[0]) reject();
  return single(fields[0].value_or(0));
}

Value slice(const Value& x, std::span<const Range> ranges) {
  const Selection selection = select(*x, ranges);
  return selection.guard(selectElements(x, selection.layout, selection.place, true));
}

Value withSlice(const Value& x, std::span<const Range> ranges, const Operand& values) {
  commonDType(x, values);  // refuses a u128 beside another dtype
  const Selection selection = select(*x, ranges);
  Value part = values.as(x.dtype());
  if (part.shape() != selection.place.shape) part = broadcast(part, selection.place.shape);
  // The parts of an Assemble have all its axes.
  const Layout whole = Layout::rowMajor(x.shape());
  Layout place{Shape(x.rank(), 1), whole.strides, selection.place.offset};
  Layout source = layoutOf(part);
  for (int axis = 0, kept = 0; axis < x.rank(); ++axis) {
    if (selection.keptAxes.contains(axis)) {
      place.shape[axis] = selection.place.shape[kept];
      place.strides[axis] = selection.place.strides[kept++];
    } else {
      source.strides.insert(axis, 0);
    }
  }
  source.shape = place.shape;
  if (part.rank() != x.rank()) part = deriveView(part, source, {Derivation::Form::Reshape});
  const Part parts[] = {{x, whole}, {selection.guard(part), std::move(place), true}};
  return makeAssemble(x.shape(), parts);
}

}  // namespace lazuli::ops
