// Values whose data exists: making them, computing them and reaching their bytes.
#pragma once

#include <span>

#include "core/graph/node.h"

namespace lazuli {

// An Input, or a view of one with concrete sizes.
bool isTensor(const Node& node);
bool areTensors(std::span<const Value> values);
// Whether it is a tensor whose data may be on the GPU.
bool isKept(const Node& node);

// Its bytes are for the caller to write.
Value allocateTensor(DType dtype, const Shape& shape);

// Fails if a root has a slot beneath it.
void checkRunnable(std::span<const Value> roots);
Values materialize(std::span<const Value> roots);
Value materialize(const Value& root);

// An equal tensor that is contiguous. It plans nothing.
Value contiguous(const Value& tensor);
Value copyOf(const Value& tensor);
// Materializes `result`, which a gradient then cannot take for independent of `source`.
Value standIn(const Value& result, const Value& source);
// An equal tensor that also holds its panels for products.
Value packed(const Value& value);

// Where a tensor's first element is, until the next allocation.
std::byte* addressOf(const Node& tensor, const Pin& pin);

// The storages that the values need, including those of caches that have not run.
std::vector<Storage*> storagesBeneath(std::span<const Value> values);

}  // namespace lazuli
