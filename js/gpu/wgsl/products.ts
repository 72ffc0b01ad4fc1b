// WGSL that watches the range of a tiled product (`core/gpu/wgsl/product_shader.cpp`), whose inner loop
// uses the device's own arithmetic. A line is a row of the left operand or a column of the right.

export const PRODUCTS = /* wgsl */ `
// The left operand's slab, and from 512 on the right's.
var<workgroup> slabs: array<vec4f, 1024>;

// The sizes seen in four lines. The least is of 2 * bits - 1, which drops the sign and puts zero last.
struct Range { least: vec4u, most: vec4f }

fn emptyRange() -> Range { return Range(vec4u(0xffffffffu), vec4f()); }
fn leastKey(x: vec4f) -> vec4u { return 2u * bitcast<vec4u>(x) - 1u; }

fn including(range: Range, block: mat4x4f) -> Range {
  let least = min(min(leastKey(block[0]), leastKey(block[1])), min(leastKey(block[2]), leastKey(block[3])));
  let most = max(max(abs(block[0]), abs(block[1])), max(abs(block[2]), abs(block[3])));
  return Range(min(range.least, least), max(range.most, most));
}

// While two exponent fields add up to this, their product is 2^24 times what flushing can take.
const SAFE_FIELDS = 152.0;

// Leaves each line's least exponent field in the first row of its slab, and its largest size in the
// second. A line of zeros has 255, and one with a subnormal is safe beside no other.
fn shareRanges(range: Range, home: i32, leads: bool, width: i32, depth: i32) {
  let fields = range.least >> vec4u(24u);
  slabs[home] = select(vec4f(fields), vec4f(SAFE_FIELDS - 255.0), fields == vec4u());
  slabs[home + width] = range.most;
  workgroupBarrier();
  if (leads) {
    for (var other = home + 4 * width; other < home + depth * width; other += 4 * width) {
      slabs[home] = min(slabs[home], slabs[other]);
      slabs[home + width] = max(slabs[home + width], slabs[other + width]);
    }
  }
  workgroupBarrier();
}

// For four sums side by side in the tile.
fn checkSums(sums: vec4f, row: i32, column: i32, width: i32, terms: i32) {
  let sizes = (bitcast<vec4u>(sums) ^ vec4u(u32(zero()))) & vec4u(~SIGN);
  doubtIf(any(sizes >= vec4u(INFINITY)), OUT_OF_RANGE);
  let mayFlush = slabs[row / 4][row % 4] + slabs[512 + column / 4] < vec4f(SAFE_FIELDS);
  if (!any(mayFlush)) { return; }
  // A term loses at most 2^-126 times its other factor. That must be within 2^-20 of the sum.
  let most = max(vec4f(max(slabs[width + row / 4][row % 4], 1.0)), slabs[512 + width + column / 4]);
  let isSmall = sizes < bitcast<vec4u>(most * (f32(terms) * 0x1p-105f));
  doubtIf(any(mayFlush & (isSmall | (sizes > vec4u(INFINITY)))), FLUSHED);
}
`;
