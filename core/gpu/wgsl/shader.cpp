#include "core/gpu/wgsl/shader.h"

#include "core/base/arithmetic.h"
#include "core/base/text.h"
#include "core/gpu/wgsl/expressions.h"

namespace lazuli::wgsl {

std::string Shader::uniform(int64_t value) {
  const size_t index = dispatch_.uniforms.size();
  dispatch_.uniforms.push_back(static_cast<int32_t>(value));
  return formatText("u[{}][{}]", index / 4, index % 4);
}

int64_t Shader::count(int firstAxis, int lastAxis) const {
  return productOf(box.size, firstAxis, lastAxis);
}

std::string Shader::coordinates(const std::string& position, int firstAxis, int lastAxis) {
  std::string code;
  std::string rest = position;
  for (int axis = lastAxis - 1; axis > firstAxis; --axis) {
    const std::string size = uniform(box.size[axis]);
    code += formatText("let c{} = {} % {}; let rest{} = {} / {};\n", axis, rest, size, axis, rest,
                       size);
    rest = formatText("rest{}", axis);
  }
  return firstAxis == lastAxis ? code : code + formatText("let c{} = {};\n", firstAxis, rest);
}

std::string Shader::indexOf(const Access& access, int64_t origin) {
  std::string index = uniform(origin);
  for (int axis = 0; axis < box.size.size(); ++axis) {
    const int64_t stride = access.layout.strides[axis].value();
    if (stride != 0)
      index += stride == 1 ? formatText(" + c{}", axis)
                           : formatText(" + c{} * {}", axis, uniform(stride));
  }
  return index;
}

Shader::Bound Shader::bind(const Access& access, const char* element, bool isWritten) {
  const int width = bytesOf(access.dtype);
  const int64_t base = buffers_[access.buffer].byteOffset / width;
  const Span span(access, box);
  const int64_t end = span.end + (isWritten ? parts.count - 1 : 0);
  const int64_t offset = roundDown((base + span.first) * width, 256);
  dispatch_.windows.push_back(
      {access.buffer, offset, roundUp((base + end) * width, 16) - offset, isWritten});
  const std::string name = formatText("b{}", dispatch_.windows.size());
  bindings_ +=
      formatText("@group(0) @binding({}) var<storage, {}> {}: array<{}>;\n",
                 dispatch_.windows.size() + 1, isWritten ? "read_write" : "read", name, element);
  return {name, formatText("u32({})", indexOf(access, base + span.origin - offset / width))};
}

std::string Shader::load(const Access& access) {
  if (access.buffer == kNoBuffer) return indexOf(access, Span(access, box).origin);
  if (const std::optional<uint32_t> bits = buffers_[access.buffer].scalar) {
    return decode(access.dtype, formatText("u32({})", uniform(static_cast<int32_t>(*bits))));
  }
  const auto [name, index] = bind(access, "u32", false);
  const int perWord = 4 / bytesOf(access.dtype);
  if (perWord == 1) return decode(access.dtype, formatText("{}[{}]", name, index));
  return decode(access.dtype, formatText("{}[{} / {}] >> ({} % {} * {})", name, index, perWord,
                                         index, perWord, 32 / perWord));
}

bool Shader::loadsVectors(const Access& access, int axis) const {
  if (!isFloat(access.dtype) || buffers_[access.buffer].scalar || access.layout.strides[axis] != 1)
    return false;
  int64_t misaligned =
      box.size[axis] |
      (buffers_[access.buffer].byteOffset / bytesOf(access.dtype) + Span(access, box).origin);
  for (int other = 0; other < box.size.size(); ++other) {
    if (other != axis && box.size[other] > 1) misaligned |= access.layout.strides[other].value();
  }
  return misaligned % 4 == 0;
}

std::string Shader::loadVector(const Access& access) {
  const bool isHalf = access.dtype == DType::F16;
  const auto [name, index] = bind(access, isHalf ? "vec2u" : "vec4f", false);
  if (!isHalf) return formatText("{}[{} / 4]", name, index);
  bindings_ += formatText(
      "fn widen{}(w: vec2u) -> vec4f { return vec4f(fromHalf(w.x), fromHalf(w.x >> 16), "
      "fromHalf(w.y), fromHalf(w.y >> 16)); }\n",
      name);
  return formatText("widen{}({}[{} / 4])", name, name, index);
}

std::string Shader::store(const Access& access, const std::string& value) {
  const int perWord = 4 / bytesOf(access.dtype);
  const auto [name, first] = bind(access, perWord == 1 ? "u32" : "atomic<u32>", true);
  const std::string index = first + " + u32(part)";
  const std::string bits = encode(access.dtype, value);
  if (perWord == 1) return formatText("{}[{}] = {};\n", name, index, bits);
  // Other threads write the rest of the word.
  return formatText(
      "{ let at = {}; let shift = at % {} * {}; let mask = {}u << shift;\n"
      "atomicAnd(&{}[at / {}], ~mask); atomicOr(&{}[at / {}], ({} << shift) & mask); }\n",
      index, perWord, 32 / perWord, (1 << (32 / perWord)) - 1, name, perWord, name, perWord, bits);
}

std::string Shader::finish(const std::string& value, const std::string& position) {
  std::string code;
  if (pass.positionOutput) code += store(*pass.positionOutput, position);
  if (!pass.valueOutput) return code;
  if (pass.epilogue.loads.empty()) return code + store(*pass.valueOutput, value);
  std::vector<std::string> loads;

  for (const Access& access : pass.epilogue.loads)
    loads.push_back(access.buffer == kIncoming ? value : load(access));
  const std::string result = writeValues(code, pass.epilogue, loads, "e");
  return code + store(*pass.valueOutput, result);
}

Dispatch Shader::build(const std::string& declarations, const std::string& body, int64_t groups,
                       const Limits& limits) {
  const int64_t total = groups * parts.count;
  dispatch_.groupsY = ceilDiv(total, limits.workgroups);
  dispatch_.groupsX = ceilDiv(total, dispatch_.groupsY);
  const std::string row = uniform(dispatch_.groupsX);
  const std::string limit = uniform(total);
  const std::string perPart = uniform(groups);
  dispatch_.uniforms.resize(roundUp(std::ssize(dispatch_.uniforms), 4));
  dispatch_.shader = formatText(
      R"(@group(0) @binding(0) var<uniform> u: array<vec4i, {}>;
{}{}@compute @workgroup_size({})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
let number = i32(id.x) + i32(id.y) * {};
if (number >= {}) { return; }
let group = number % {}; let part = number / {}; let thread = i32(local);
{}reportDoubt();
})",
      dispatch_.uniforms.size() / 4, bindings_, declarations, kThreads, row, limit, perPart,
      perPart, body);
  return std::move(dispatch_);
}

}  // namespace lazuli::wgsl
