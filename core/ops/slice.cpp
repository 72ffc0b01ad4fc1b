#include "core/ops/slice.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/derived_views.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

// What the ranges pick. Axes picked by a single index are still there, with size 1.
struct Selection {
  Layout layout;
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
  Dims margins;
};

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

Dim fromEnd(Dim position, Dim size) {
  return position.isKnownBelow(0) ? position + size : position;
}

Run resolveSpan(const Range& range, Dim size) {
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
  Run run{start, (last - first).ceilDiv(std::abs(range.step)), {}};
  if (first != low || last != high) run.margins = {first - low, high - last, last - first};
  // Clamping must not hide a start past the end, or bounds that are the wrong way round.
  if (!range.start || size.isSymbolic()) return run;
  const int direction = forward ? 1 : -1;
  const Dim given = fromEnd(*range.start, size);
  run.margins.push_back(((forward ? high : low) - given) * direction);
  if (range.stop) run.margins.push_back((fromEnd(*range.stop, size) - given) * direction);
  return run;
}

Run resolveRun(const Range& range, const Shape& shape, int axis) {
  const Dim size = shape[axis];
  const auto impossible = [](const Run& run) {
    return std::ranges::any_of(run.margins, [](Dim margin) { return margin.isKnownBelow(0); });
  };
  if (range.form == Range::Form::Single) {
    const Dim index = fromEnd(range.start.value_or(0), size);
    const Run run{index, 1, {index, size - 1 - index}};
    if (impossible(run)) {
      fail(ErrorCode::IndexOutOfBounds, "index {} is out of range for axis {} of shape {}",
           range.start.value_or(0), axis, shape);
    }
    return run;
  }
  if (range.step == 0) fail(ErrorCode::InvalidArgument, "a range's step must not be 0");
  if (size == 0) return {0, 0, {}};
  const Run run = resolveSpan(range, size);
  if (impossible(run)) {
    const auto spell = [](const std::optional<Dim>& bound) {
      return bound ? toString(*bound) : "";
    };
    fail(ErrorCode::SliceOutOfBounds,
         "range {}:{}:{} starts past its stop, or past the end of axis {} of shape {}",
         spell(range.start), spell(range.stop), range.step, axis, shape);
  }
  return run;
}

// One range for each axis.
std::vector<Range> expand(std::span<const Range> ranges, const Shape& shape) {
  const auto ellipses = std::ranges::count(ranges, Range::Form::Ellipsis, &Range::form);
  const auto given = std::ssize(ranges) - ellipses;
  if (ellipses > 1) fail(ErrorCode::InvalidArgument, "only one range may be '...'");
  if (given > shape.size()) {
    fail(ErrorCode::AxesOutOfBounds, "{} ranges are too many for shape {}", given, shape);
  }
  std::vector<Range> expanded(shape.size());
  auto next = expanded.begin();
  for (const Range& range : ranges) {
    if (range.form == Range::Form::Ellipsis) {
      next += shape.size() - given;
    } else {
      *next++ = range;
    }
  }
  return expanded;
}

Selection select(const Layout& source, std::span<const Range> ranges) {
  Selection selection{source, {}, {}};
  Layout& layout = selection.layout;
  const std::vector<Range> expanded = expand(ranges, source.shape);
  for (int axis = 0; axis < source.rank(); ++axis) {
    const Range& range = expanded[axis];
    const Run run = resolveRun(range, source.shape, axis);
    layout.offset = layout.offset + run.start * layout.strides[axis];
    layout.shape[axis] = run.length;
    if (!run.length.isKnownBelow(2)) layout.strides[axis] = layout.strides[axis] * range.step;
    selection.margins.append(run.margins);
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
  const Selection selection = select(layoutOf(x), ranges);
  const Layout place = select(Layout::rowMajor(x.shape()), ranges).layout;
  const Axes& kept = selection.keptAxes;
  return selection.guard(
      selectElements(x, selection.layout.permuted(kept), place.permuted(kept), true));
}

Value withSlice(const Value& x, std::span<const Range> ranges, const Operand& values) {
  commonDType(x, values);  // refuses a u128 beside another dtype
  const Layout whole = Layout::rowMajor(x.shape());
  const Selection selection = select(whole, ranges);
  const Layout& place = selection.layout;
  const Value part = broadcast(values.as(x.dtype()), permute(place.shape, selection.keptAxes));
  const Part parts[] = {{x, whole}, {selection.guard(reshape(part, place.shape)), place, true}};
  return makeAssemble(x.shape(), parts);
}

}  // namespace lazuli::ops
