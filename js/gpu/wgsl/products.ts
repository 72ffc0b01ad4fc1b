// WGSL that watches the range of a product, whose inner loop uses the device's own arithmetic. A line
// is a row of the left operand or a column of the right.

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

// Each line's least exponent field. A line of zeros has 255, and one with a subnormal is safe beside
// no other.
fn leastFields(range: Range) -> vec4f {
  let fields = range.least >> vec4u(24u);
  return select(vec4f(fields), vec4f(SAFE_FIELDS - 255.0), fields == vec4u());
}

// Leaves each line's least field in the first row of its slab, and its largest size in the second.
fn shareRanges(range: Range, home: i32, leads: bool, width: i32, depth: i32) {
  slabs[home] = leastFields(range);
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

// A term loses at most 2^-126 times its other factor. This is 2^20 times what a sum may have lost.
fn riskOf(leftField: f32, leftMost: f32, rightFields: vec4f, rightMost: vec4f, terms: i32) -> vec4f {
  let most = max(vec4f(max(leftMost, 1.0)), rightMost);
  return select(vec4f(), most * (f32(terms) * 0x1p-105f), leftField + rightFields < vec4f(SAFE_FIELDS));
}

fn checkSums(sums: vec4f, risk: vec4f) {
  let sizes = (bitcast<vec4u>(sums) ^ vec4u(u32(zero()))) & vec4u(~SIGN);
  let bounds = bitcast<vec4u>(risk);
  doubtIf(any(sizes >= vec4u(INFINITY)), OUT_OF_RANGE);
  doubtIf(any((bounds != vec4u()) & ((sizes < bounds) | (sizes > vec4u(INFINITY)))), UNANSWERED);
}

// For four sums side by side in a tile.
fn riskInTile(row: i32, column: i32, width: i32, terms: i32) -> vec4f {
  return riskOf(slabs[row / 4][row % 4], slabs[width + row / 4][row % 4], slabs[512 + column / 4], slabs[512 + width + column / 4], terms);
}

// For one row by four columns.
fn riskInRow(row: Range, columns: Range, terms: i32) -> vec4f {
  let fields = leastFields(row);
  let field = min(min(fields.x, fields.y), min(fields.z, fields.w));
  let most = max(max(row.most.x, row.most.y), max(row.most.z, row.most.w));
  return riskOf(field, most, leastFields(columns), columns.most, terms);
}
`;
