// The tiled matrix product. A workgroup of 16 by 16 threads computes a square tile, a slab of depth
// at a time through workgroup memory, and each thread keeps its share of the tile in registers.
#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/text.h"
#include "core/gpu/wgsl/expressions.h"
#include "core/gpu/wgsl/shader.h"

namespace lazuli::wgsl {
namespace {

// Enough to keep a large GPU busy.
constexpr int64_t kWantedGroups = 256;

// A run of n terms loses up to n / 2^24 of their magnitudes. So sums move from registers to totals
// after each stretch of depth, and a workgroup takes a limited number of stretches.
constexpr int64_t kStretch = 256;
constexpr int64_t kDeepestPart = 128 * kStretch;

// Both slabs together fill the 16 KiB of workgroup memory that every device has. Each is 128 blocks
// of 4 by 4, so half of the threads fetch one, and half the other.
struct Tiling {
  int quads;  // vectors that a thread keeps, along each side
  int side;
  int depth;
  int64_t rowTiles;
  int64_t columnTiles;
  int64_t groups;

  Tiling(const Integers& size, int vectors)
      : quads(vectors),
        side(64 * vectors),
        depth(32 / vectors),
        rowTiles(ceilDiv(size[size.size() - 3], side)),
        columnTiles(ceilDiv(size[size.size() - 2], side)),
        groups(productOf(size, 0, size.size() - 3) * rowTiles * columnTiles) {}

  // The larger tile does twice the arithmetic for each load, if there are enough to go round.
  static Tiling of(const Integers& size) {
    const Tiling large(size, 2);
    const bool isFilled = std::min(size[size.size() - 3], size[size.size() - 2]) > 64;
    return isFilled && large.groups >= kWantedGroups / 2 ? large : Tiling(size, 1);
  }
};

struct Operand {
  std::string function;   // fetches a block
  std::string placement;  // which block this thread fetches
};

// Writes `name(batch, line, k)`: the 4 by 4 block there, as one vector of lines for each k, with
// zeros outside the matrix. A line is a row of `a` or a column of `b`.
Operand writeOperand(Shader& shader, const char* name, const Access& access, int lineAxis,
                     const Tiling& tiling) {
  const int depthAxis = shader.box.size.size() - 1;
  const bool runsInDepth = std::abs(access.layout.strides[depthAxis].value()) <
                           std::abs(access.layout.strides[lineAxis].value());
  const bool isVector = shader.loadsVectors(access, runsInDepth ? depthAxis : lineAxis);
  const std::string value =
      isVector ? shader.loadVector(access) : cast(access.dtype, DType::F32, shader.load(access));
  const std::string lines = shader.uniform(shader.box.size[lineAxis]);
  const std::string depth = shader.uniform(shader.box.size[depthAxis]);
  const char* type = isVector ? "vec4f" : "f32";
  std::string code = formatText(
      "fn {}At(batch: i32, c{}: i32, c{}: i32) -> {} {\nif (c{} >= {} || c{} >= {}) { return {}(); "
      "}\n",
      name, lineAxis, depthAxis, type, lineAxis, lines, depthAxis, depth, type);
  code += shader.coordinates("batch", 0, depthAxis - 2) + formatText("return {};\n}\n", value);

  std::string elements;
  for (int i = 0; i < (isVector ? 4 : 16); ++i) {
    const int across = isVector ? i : i / 4;
    const int along = isVector ? 0 : i % 4;
    elements += formatText("{}At(batch, line + {}, k + {}), ", name, runsInDepth ? across : along,
                           runsInDepth ? along : across);
  }
  code +=
      formatText("fn {}(batch: i32, line: i32, k: i32) -> mat4x4f { return {}(mat4x4f({})); }\n",
                 name, runsInDepth ? "transpose" : "", elements);
  // Neighbouring threads fetch blocks that are neighbours in memory.
  const int run = (runsInDepth ? tiling.depth : tiling.side) / 4;
  return {code, formatText(
                    runsInDepth ? "vec2i(block / {}, block % {})" : "vec2i(block % {}, block / {})",
                    run, run)};
}

}  // namespace

Parts partsOfProduct(const Pass& /*pass*/, const Integers& boxSize, int64_t mostParts) {
  // With few tiles, the depth is split between workgroups too.
  const int64_t depth = boxSize.back();
  const int64_t wanted =
      std::max(std::min({kWantedGroups / Tiling::of(boxSize).groups, depth / 512, mostParts}),
               ceilDiv(depth, kDeepestPart));
  const int64_t each = roundUp(ceilDiv(depth, wanted), 32);
  return {ceilDiv(depth, each), each};
}

Dispatch writeProduct(Shader shader, const Limits& limits) {
  const int rowAxis = shader.box.size.size() - 3;
  const Tiling tiling = Tiling::of(shader.box.size);
  const Operand a = writeOperand(shader, "left", shader.pass.body.loads[0], rowAxis, tiling);
  const Operand b = writeOperand(shader, "right", shader.pass.body.loads[1], rowAxis + 1, tiling);
  const int width = tiling.side / 4;

  std::string declarations = a.function + b.function;
  const std::string rows = shader.uniform(shader.box.size[rowAxis]);
  const std::string columns = shader.uniform(shader.box.size[rowAxis + 1]);
  declarations += formatText(
      "fn put(part: i32, batch: i32, c{}: i32, column: i32, sums: vec4f) {\nif (c{} >= {}) { "
      "return; }\n",
      rowAxis, rowAxis, rows);
  declarations += shader.coordinates("batch", 0, rowAxis);
  declarations +=
      formatText("for (var i = 0; i < 4; i++) {\nlet c{} = column + i;\nif (c{} < {}) {\n",
                 rowAxis + 1, rowAxis + 1, columns);
  declarations += shader.finish("sums[i]", "") + "}\n}\n}\n";

  std::string sums;
  std::string step;
  std::string carries;
  for (int quad = 0; quad < tiling.quads; ++quad) {
    step += formatText("let a{} = slabs[s * {} + y + {}]; let b{} = slabs[s * {} + x + {}];\n",
                       quad, width, 16 * quad, quad, width, 512 + 16 * quad);
  }
  for (int row = 0; row < 4 * tiling.quads; ++row) {
    for (int quad = 0; quad < tiling.quads; ++quad) {
      const std::string sum = formatText("sum{}_{}", row, quad);
      sums += formatText("var {} = vec4f();\n", sum);
      step += formatText("{} = fma(vec4f(a{}[{}]), b{}, {});\n", sum, row / 4, row % 4, quad, sum);
      // An index that the compiler cannot know keeps the totals out of the registers.
      carries += formatText("totals[zero() + {}] += {}; {} = vec4f();\n", row * tiling.quads + quad,
                            sum, sum);
    }
  }

  const std::string columnTiles = shader.uniform(tiling.columnTiles);
  const std::string rowTiles = shader.uniform(tiling.rowTiles);
  const std::string each = shader.uniform(shader.parts.length);
  std::string code = formatText(
      "let column = group % {} * {}; let row = group / {} % {} * {}; let batch = group / {} / "
      "{};\n",
      columnTiles, tiling.side, columnTiles, rowTiles, tiling.side, columnTiles, rowTiles);
  code += formatText("let first = part * {}; let end = min(first + {}, {});\n", each, each,
                     shader.uniform(shader.box.size.back()));
  code += formatText(
      R"(let x = thread % 16; let y = thread / 16;
let isLeft = thread < 128; let block = thread % 128;
let place = select({}, {}, isLeft);
let line = select(column, row, isLeft) + 4 * place.x;
let home = select(512, 0, isLeft) + 4 * place.y * {} + place.x;
)",
      b.placement, a.placement, width);
  // Each slab is fetched while the one before is multiplied. Fetching and storing are each written
  // once, since compilers inline every call, and take seconds over many.
  const int vectors = 4 * tiling.quads * tiling.quads;
  code += sums + formatText(
                     R"(const width = {}; const depth = {};
var totals: array<vec4f, {}>; var next: mat4x4f; var range = emptyRange();
for (var k = first - depth; k < end; k += depth) {
slabs[home] = next[0]; slabs[home + width] = next[1]; slabs[home + 2 * width] = next[2]; slabs[home + 3 * width] = next[3];
range = including(range, next);
workgroupBarrier();
let ahead = k + depth + 4 * place.y;
if (isLeft) { next = left(batch, line, ahead); } else { next = right(batch, line, ahead); }
if (k >= first) {
for (var s = 0; s < depth; s++) {
{}}
if ((k + depth - first) % {} == 0 || k + depth >= end) {
{}}
}
workgroupBarrier();
}
shareRanges(range, home, place.y == 0, width, depth);
)",
                     width, tiling.depth, vectors, step, kStretch, carries);
  code += formatText(
      R"(for (var i = 0; i < {}; i++) {
let own = i / {};
let down = 4 * y + own / 4 * 64 + own % 4; let across = 4 * x + i % {} * 64;
checkSums(totals[i], down, across, width, end - first);
put(part, batch, row + down, column + across, totals[i]);
}
)",
      vectors, tiling.quads, tiling.quads);
  return shader.build(declarations, code, tiling.groups, limits);
}

}  // namespace lazuli::wgsl
