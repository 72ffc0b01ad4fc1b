#include "bindings/operations.h"

#include "core/ops/elementwise.h"

namespace lazuli::bindings {
namespace {

// Opcodes have the first numbers, and the operations that have been looked up the rest.
constexpr int kOpcodeCount = std::size(kOpcodes);
std::array<const Operation*, 256> found;
int foundCount = 0;

}  // namespace

int findOperation(std::string_view name) {
  for (const Operations table :
       {tensorOperations(), learningOperations(), linalgOperations(), statisticsOperations()}) {
    for (const Operation& operation : table) {
      if (operation.name != name) continue;
      found.at(foundCount) = &operation;
      return kOpcodeCount + foundCount++;
    }
  }
  for (const OpcodeInfo& opcode : kOpcodes) {
    if (opcode.name == name) return static_cast<int>(&opcode - kOpcodes);
  }
  return -1;
}

Built build(int operation, Arguments arguments) {
  if (operation >= kOpcodeCount) return found[operation - kOpcodeCount]->build(arguments);
  const auto opcode = static_cast<Opcode>(operation);
  if (infoOf(opcode).operands == 1) return ops::unary(opcode, arguments[0].value());
  return ops::binary(opcode, arguments[0].value(), arguments[1].operand());
}

}  // namespace lazuli::bindings
