// WGSL for opcodes and dtypes. Values are f32, i32 or u32 lanes, as on the CPU. The
// functions that the text calls, and the variable `doubt`, are in `js/gpu/wgsl/`.
#pragma once

#include <string>
#include <vector>

#include "core/plan/plan.h"

namespace lazuli::wgsl {

bool supports(DType dtype);
bool supports(Opcode opcode);

inline std::string typeOf(DType dtype) { return toString(lanesOf(dtype)); }

// The value of an element whose bits are the low ones of the u32 `bits`, and back.
std::string decode(DType dtype, const std::string& bits);
std::string encode(DType dtype, const std::string& value);
std::string cast(DType from, DType to, const std::string& value);

// Declares each of the kernel's values, given the expressions for its loads. Returns the last name.
std::string writeValues(std::string& code, const Kernel& kernel,
                        const std::vector<std::string>& loads, const char* prefix);

}  // namespace lazuli::wgsl
