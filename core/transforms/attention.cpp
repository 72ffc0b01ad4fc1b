#include "core/transforms/attention.h"

#include <limits>

#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"
#include "core/ops/reduce.h"
#include "core/transforms/loop.h"

namespace lazuli {

Value attentionInBands(const prim::Attention& attention, const Values& inputs) {
  using namespace ops;
  using Input = prim::Attention::Input;
  constexpr int64_t kBand = 128;
  constexpr double kHidden = -std::numeric_limits<double>::infinity();
  const auto wide = [&](Input input) {
    return convert(inputs[input], lanesOf(inputs[input].dtype()));
  };
  const Value queries = mul(wide(Input::kQueries), attention.scale);
  const int axis = queries.rank() - 2;
  const Dim count = queries.shape()[axis];
  const Dim capacity = inputs[Input::kKeys].shape()[axis];
  const Value lengths =
      unsqueeze(unsqueeze(resolveIndices(inputs[Input::kLengths], capacity + 1), -1), -1);
  const Value places = makeIota(capacity);
  // What lies past the length may be anything.
  const Value isLive = binary(Opcode::Less, unsqueeze(places, 1), lengths);
  const Value keys = swapAxes(where(isLive, wide(Input::kKeys), 0.0), axis, axis + 1);
  const Value values = where(isLive, wide(Input::kValues), 0.0);

  const bool isOneBand = count.isKnownBelow(kBand + 1);
  TracedStep step{{}, makeSlot(DType::I32, {}), {}, {}};
  const Value rows =
      isOneBand
          ? makeIota(count)
          : binary(Opcode::Minimum, add(mul(step.index, Dim(kBand)), makeIota(kBand)), count - 1);
  const auto inBand = [&](const Value& x) {
    return isOneBand || x.shape()[axis] == 1 ? x : take(x, rows, axis);
  };
  Value scores = matmul(inBand(queries), keys, std::nullopt);
  const Value seen =
      attention.isCausal ? add(lengths, sub(unsqueeze(rows, 1), count - 1)) : lengths;
  Value isSeen = binary(Opcode::Less, places, seen);
  if (inputs.size() > Input::kBias) {
    const Value bias = inBand(inputs[Input::kBias]);
    isSeen = binary(Opcode::And, isSeen, binary(Opcode::NotEqual, bias, kHidden));
    scores = add(scores, bias);
  }
  scores = where(isSeen, scores, kHidden);
  const Over overKeys{Integers{-1}, true};
  const Value peaks = stopGradient(max(scores, overKeys));
  const Value weights =
      unary(Opcode::Exp, sub(scores, where(binary(Opcode::Equal, peaks, kHidden), 0.0, peaks)));
  const Value totals = sum(weights, overKeys);
  Value band = div(matmul(weights, values, std::nullopt), where(totals, totals, 1.0));
  if (isOneBand) return band;

  step.recorded.push_back(band);
  const Dim bands = count.ceilDiv(kBand);
  Axes order = firstAxes(band.rank() + 1);
  order.erase(0);
  order.insert(axis, 0);
  Shape shape = band.shape();
  shape[axis] = bands * kBand;
  return selectRun(reshape(permuteAxes(makeLoop(step, {}, bands)[0], order), shape), axis, 0,
                   count);
}

}  // namespace lazuli
