#include "core/runtime/tensor.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/graph/order.h"
#include "core/ops/matmul.h"
#include "core/runtime/run.h"
#include "core/runtime/small_run.h"

namespace lazuli {

bool isTensor(const Node& node) {
  return node.kind == Kind::Input || (node.kind == Kind::View && isArgument(node));
}

bool areTensors(std::span<const Value> values) {
  return std::ranges::all_of(values, [](const Value& value) { return isTensor(*value); });
}

bool isKept(const Node& node) {
  return isTensor(node) && baseOf(const_cast<Node&>(node))->storage->isKept;
}

Value allocateTensor(DType dtype, const Shape& shape) {
  if (anySymbolic(shape))
    fail(ErrorCode::InvalidArgument, "data cannot have the symbolic shape {}", shape);
  checkStorable(shape);
  Block block(sizeOf(shape).value() * bytesOf(dtype));
  const Heap::Lasting low = engineHeap.forResult();
  return makeInput(dtype, shape, std::make_shared<Storage>(std::move(block)));
}

void checkRunnable(std::span<const Value> roots) {
  for (const Value& root : roots) {
    if (!root->symbolic) continue;
    fail(ErrorCode::InvalidArgument,
         "the value of shape {} has a slot or a symbolic size beneath it; run it through "
         "intoSkeleton",
         root.shape());
  }
}

Values materialize(std::span<const Value> roots) {
  Values tensors;
  if (areTensors(roots)) {
    for (const Value& root : roots) {
      if (isKept(*root)) refuseKeptData();
      tensors.push_back(detached(root));
    }
    return tensors;
  }
  checkRunnable(roots);
  return runIfSmall(roots, tensors) ? std::move(tensors) : Run::of(roots).finish();
}

Value materialize(const Value& root) { return materialize(std::span(&root, 1))[0]; }

Value contiguous(const Value& tensor) {
  return tensor->kind == Kind::Input || layoutOf(tensor).isContiguous() ? tensor : copyOf(tensor);
}

Value copyOf(const Value& tensor) {
  if (isKept(*tensor)) refuseKeptData();
  const Layout layout = layoutOf(tensor);
  cpu::Execution copy(
      std::make_shared<const cpu::Executable>(cpu::Executable::copyOf(tensor.dtype(), layout)));
  copy.setArgument(0, baseOf(*tensor)->storage, 0);
  copy.advance();
  return makeInput(tensor.dtype(), layout.shape, copy.takeResult(1, false));
}

Value standIn(const Value& result, const Value& source) {
  const std::shared_ptr<Ancestry> ancestry = Ancestry::of(std::span(&source, 1));
  Value tensor = materialize(result);
  baseOf(*tensor)->ancestry = ancestry;
  return tensor;
}

Value packed(const Value& value) {
  // A tensor stays beneath its packed form, so gradients reach it.
  const bool staysBeneath = isTensor(*value) && !baseOf(*value)->wasCache && !isKept(*value);
  const Value tensor = staysBeneath ? value : standIn(value, value);
  const Value panels = panelsOf(*tensor) != nullptr ? Value() : ops::packPanels(tensor);
  return panels ? withPanels(tensor, materialize(panels)) : alias(tensor);
}

std::byte* addressOf(const Node& tensor, const Pin& pin) {
  return offsetBy(pin.data(), offsetOf(tensor).value() * bytesOf(tensor.dtype));
}

std::vector<Storage*> storagesBeneath(std::span<const Value> values) {
  std::vector<Storage*> storages;
  for (const Node* node : orderGraph(values)) {
    if (node->storage != nullptr) storages.push_back(node->storage.get());
  }
  return storages;
}

}  // namespace lazuli
