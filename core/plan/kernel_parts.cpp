#include "core/plan/kernel_parts.h"

namespace lazuli {

std::vector<bool> ancestorsOf(const Kernel& kernel, int value) {
  const int loads = static_cast<int>(kernel.loads.size());
  std::vector<bool> needed(kernel.valueCount());
  needed[value] = true;
  for (; value >= loads; --value) {
    if (!needed[value]) continue;
    for (const int operand : kernel.instructions[value - loads].operands) needed[operand] = true;
  }
  return needed;
}

Kernel extract(const Kernel& kernel, int value) {
  const std::vector<bool> needed = ancestorsOf(kernel, value);
  const int loads = static_cast<int>(kernel.loads.size());
  Kernel part{kernel.shape, {}, {}, std::nullopt, kNoBuffer};
  std::vector<int> numbers(needed.size());
  for (int old = 0; old <= value; ++old) {
    if (!needed[old]) continue;
    numbers[old] = part.valueCount();
    if (old < loads) {
      part.loads.push_back(kernel.loads[old]);
    } else {
      for (int& operand : part.instructions.emplace_back(kernel.instructions[old - loads]).operands)
        operand = numbers[operand];
    }
  }
  return part;
}

void bypassComplexValues(Kernel& kernel) {
  const int loads = static_cast<int>(kernel.loads.size());
  bool hasBypassed = false;
  const auto bypass = [&](int& value) {
    if (value < loads) return;
    const Instruction& split = kernel.instructions[value - loads];
    if (split.opcode != Opcode::Real && split.opcode != Opcode::Imaginary) return;
    if (split.operands[0] < loads) return;
    const Instruction& join = kernel.instructions[split.operands[0] - loads];
    if (join.opcode != Opcode::Complex) return;
    value = join.operands[split.opcode == Opcode::Real ? 0 : 1];
    hasBypassed = true;
  };
  for (Instruction& instruction : kernel.instructions) {
    for (int& operand : instruction.operands) bypass(operand);
  }
  int result = kernel.valueCount() - 1;
  bypass(result);
  if (!hasBypassed) return;
  Kernel needed = extract(kernel, result);
  kernel.loads.swap(needed.loads);
  kernel.instructions.swap(needed.instructions);
}

}  // namespace lazuli
