#include "bindings/operations.h"

#include "core/base/error.h"
#include "core/ops/elementwise.h"

namespace lazuli::bindings {
namespace {

// Opcodes have the first numbers, and the tables' operations the rest, in order.
constexpr int kOpcodeCount = std::size(kOpcodes);

const Operation* operationAt(size_t index) {
  for (const auto table : {tensorOperations, learningOperations, linalgOperations,
                           statisticsOperations, tracingOperations, complexOperations}) {
    const Operations operations = table();
    if (index < operations.size()) return &operations[index];
    index -= operations.size();
  }
  return nullptr;
}

}  // namespace

int findOperation(std::string_view name) {
  for (int index = 0; operationAt(index) != nullptr; ++index) {
    if (operationAt(index)->name == name) return kOpcodeCount + index;
  }
  for (const OpcodeInfo& opcode : kOpcodes) {
    if (opcode.name == name) return static_cast<int>(&opcode - kOpcodes);
  }
  return -1;
}

Built build(int operation, Arguments arguments) {
  const auto opcode = static_cast<Opcode>(operation);
  if (operation > static_cast<int>(Opcode::Where) && operation < kOpcodeCount) {
    if (infoOf(opcode).operands == 1) return ops::unary(opcode, arguments[0].value());
    return ops::binary(opcode, arguments[0].value(), arguments[1].operand());
  }
  const Operation* listed = operationAt(static_cast<size_t>(operation) - kOpcodeCount);
  if (listed == nullptr) fail(ErrorCode::InvalidArgument, "there is no such operation");
  struct Building {
    ~Building() { operationBeingBuilt = {}; }
  } const building;
  operationBeingBuilt = listed->name;
  return listed->build(arguments);
}

}  // namespace lazuli::bindings
