// Elementwise passes and reductions. A workgroup takes a few outputs; the threads that share one
// each combine a short run in order, and then meet in a tree. Long reductions write partial
// results, which a later pass reduces in turn.
#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/text.h"
#include "core/gpu/wgsl/expressions.h"
#include "core/gpu/wgsl/shader.h"

namespace lazuli::wgsl {
namespace {

// The most that one thread combines in order, while there is room for more partial results.
constexpr int64_t kRun = 32;
// And when there is not. A run of n loses up to n / 2^24 of its terms' magnitudes.
constexpr int64_t kLongestRun = 512;

// Neighbouring threads should read neighbouring elements of the largest input.
struct Arrangement {
  bool isAlong;  // whether those neighbours share an output
  int sharers;   // threads for each output

  Arrangement(const Pass& pass, const Integers& size) {
    const int64_t outputs = productOf(size, 0, pass.keptAxes);
    const int64_t length = productOf(size, pass.keptAxes, size.size());
    const Box whole{Integers(size.size(), 0), size};
    const Access& largest = *std::ranges::max_element(pass.body.loads, {}, [&](const Access& load) {
      const Span span(load, whole);
      return span.end - span.first;
    });
    const auto stepOf = [&](int axis) {
      const int64_t stride = axis < 0 ? 0 : std::abs(largest.layout.strides[axis].value());
      return stride == 0 ? Dim::kLargest : stride;
    };
    isAlong = length > 1 && stepOf(size.size() - 1) <= stepOf(pass.keptAxes - 1);
    const auto powerFor = [](int64_t count) {
      return static_cast<int>(
          std::bit_ceil(static_cast<uint32_t>(std::clamp<int64_t>(count, 1, kThreads))));
    };
    sharers = std::min(powerFor(length / 8),
                       isAlong ? kThreads : kThreads / powerFor(std::min<int64_t>(outputs, 32)));
  }
};

// How a reduction's running total is kept. An extreme is a key, of which the largest wins, with the
// first position that has it; NaN has the largest key of all. A scaled sum is as `addOrScale`
// keeps it.
struct Total {
  std::string type;
  std::string identity;
  std::string functions;  // lift, combine and result

  explicit Total(Shader& shader) {
    const Pass& pass = shader.pass;
    if (pass.factor != 1) {
      type = "vec2i";
      identity = "vec2i()";
      functions = formatText(
          "fn factor() -> f32 { return bitcast<f32>({}); }\n"
          "fn lift(x: f32, isScaled: i32) -> Total { return vec2i(bitcast<i32>(x), isScaled); }\n"
          "fn combine(a: Total, b: Total) -> Total { return addOrScale(a, b, factor()); }\n"
          "fn result(total: Total) -> f32 { return {}; }\n",
          shader.uniform(std::bit_cast<int32_t>(pass.factor)),
          pass.positionOutput ? "bitcast<f32>(total.x)" : "scaledOnce(total, factor())");
      return;
    }
    const Opcode opcode = pass.reduction->opcode;
    const DType dtype = pass.bodyDType();
    const std::string lanes = typeOf(dtype);
    if (opcode == Opcode::Add || opcode == Opcode::Mul) {
      const bool adds = opcode == Opcode::Add;
      type = lanes;
      identity = formatText("{}({})", lanes, adds ? 0 : 1);
      const char* combined = adds ? "a + b" : "a * b";
      if (isFloat(dtype)) combined = adds ? "add(a, b)" : "mulInRange(a, b)";
      functions = formatText(
          "fn lift(x: Total, position: i32) -> Total { return x; }\n"
          "fn combine(a: Total, b: Total) -> Total { return {}; }\n"
          "fn result(total: Total) -> Total { return total; }\n",
          combined);
      return;
    }
    const std::string flip = opcode == Opcode::Maximum ? "" : "~";
    std::string key = flip + "x";
    std::string value = flip + "total.x";
    if (isFloat(dtype)) {
      // The two zeros tie for a position, but a value keeps its sign.
      key = formatText("select({}{}(x), 0x7fffffff, isNan(x))", flip,
                       pass.positions ? "rank" : "ordinal");
      value = formatText("select({}({}), fromBits(NAN), total.x == 0x7fffffff)",
                         pass.positions ? "fromRank" : "fromOrdinal", value);
    } else if (dtype == DType::U32) {
      key = flip + "i32(x ^ 0x80000000u)";
      value = formatText("u32({}) ^ 0x80000000u", value);
    }
    type = "vec2i";
    identity = "vec2i(-0x7fffffff - 1, 0x7fffffff)";
    functions = formatText(
        "fn lift(x: {}, position: i32) -> Total { return vec2i({}, position); }\n"
        "fn combine(a: Total, b: Total) -> Total { return select(a, b, b.x > a.x || (b.x == a.x && "
        "b.y < a.y)); }\n"
        "fn result(total: Total) -> {} { return {}; }\n",
        lanes, key, lanes, value);
  }
};

std::string writeBody(Shader& shader, std::string& code) {
  std::vector<std::string> loads;

  for (const Access& access : shader.pass.body.loads) loads.push_back(shader.load(access));
  return writeValues(code, shader.pass.body, loads, "v");
}

// Not with subgroup operations, which flush subnormals, and whose subgroups need not be full.
std::string meetInTree(const Arrangement& arrangement) {
  return formatText(
      R"(for (var gap = {}; gap > 0; gap /= 2) {
if (sharer >= gap && sharer < 2 * gap) { totals[thread] = total; }
workgroupBarrier();
if (sharer < gap) { total = combine(total, totals[thread + gap * {}]); }
}
)",
      arrangement.sharers / 2, arrangement.isAlong ? 1 : kThreads / arrangement.sharers);
}

}  // namespace

Parts partsOfReduction(const Pass& pass, const Integers& boxSize, int64_t mostParts) {
  const int64_t length = productOf(boxSize, pass.keptAxes, boxSize.size());
  const int sharers = Arrangement(pass, boxSize).sharers;
  const int64_t wanted = std::max(std::min(mostParts, ceilDiv(length, sharers * kRun)),
                                  ceilDiv(length, sharers * kLongestRun));
  const int64_t each = roundUp(ceilDiv(length, wanted), sharers);
  return {ceilDiv(length, each), each};
}

Dispatch writeReduction(Shader shader, const Limits& limits) {
  const Pass& pass = shader.pass;
  const int rank = shader.box.size.size();
  const Arrangement arrangement(pass, shader.box.size);
  const int sharers = arrangement.sharers;
  const int together = kThreads / sharers;
  const int64_t outputs = shader.count(0, pass.keptAxes);
  const std::string lastOutput = shader.uniform(outputs - 1);
  // Threads past the last output repeat it, since all must reach the barriers.
  std::string code = formatText(
      arrangement.isAlong ? "let sharer = thread % {}; let wanted = group * {} + thread / {};\n"
                          : "let sharer = thread / {}; let wanted = group * {} + thread % {};\n",
      arrangement.isAlong ? sharers : together, together, arrangement.isAlong ? sharers : together);
  code += formatText("let output = min(wanted, {});\n", lastOutput);
  code += shader.coordinates("output", 0, pass.keptAxes);
  const std::string ifStores = "if (wanted == output && sharer == 0) {\n";
  if (!pass.reduction) {
    code += ifStores;
    const std::string value = writeBody(shader, code);
    code += shader.finish(value, "") + "}\n";
    return shader.build("", code, ceilDiv(outputs, together), limits);
  }

  const Total total(shader);
  const std::string each = shader.uniform(shader.parts.length);
  code += formatText("var total = {};\nlet end = min((part + 1) * {}, {});\n", total.identity, each,
                     shader.uniform(shader.count(pass.keptAxes, rank)));
  code += formatText("for (var r = part * {} + sharer; r < end; r += {}) {\n", each, sharers);
  code += shader.coordinates("r", pass.keptAxes, rank);
  const std::string value = writeBody(shader, code);
  code += formatText("total = combine(total, lift({}, {}));\n}\n", value,
                     pass.positions ? shader.load(*pass.positions) : "0");
  if (sharers > 1) code += meetInTree(arrangement);
  code += ifStores + shader.finish("result(total)", "total.y") + "}\n";
  const std::string declarations =
      formatText("alias Total = {};\nvar<workgroup> totals: array<Total, {}>;\n{}", total.type,
                 kThreads, total.functions);
  return shader.build(declarations, code, ceilDiv(outputs, together), limits);
}

}  // namespace lazuli::wgsl
