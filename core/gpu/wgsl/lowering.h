// Turns plan steps into dispatches that fit a device's limits.
#pragma once

#include <string>
#include <vector>

#include "core/gpu/wgsl/shader.h"

namespace lazuli::wgsl {

// Empty if the step can run on a GPU.
std::string whyUnsupported(const Step& step, const std::vector<Buffer>& buffers);

class Lowering {
 public:
  // Temporaries that the dispatches need are added to `buffers`.
  Lowering(const Limits& limits, std::vector<BufferInfo>& buffers)
      : limits_(limits), buffers_(buffers) {}

  // The step's sizes are concrete.
  std::vector<Dispatch> lower(const Step& step, const std::vector<Buffer>& planned);

 private:
  Access addTemporary(DType dtype, const Shape& shape);
  int bindingsOf(const Kernel& kernel) const;
  Kernel withinBindings(Kernel kernel);
  void lowerKernel(Kernel kernel, DType result);
  void lowerProduct(const Routine& routine, const Kernel* epilogue, DType result);
  void lowerPass(Pass pass);
  void writeBoxes(const Pass& pass, const Integers& boxSize, Parts parts);

  Limits limits_;
  std::vector<BufferInfo>& buffers_;
  std::vector<Dispatch> dispatches_;
};

}  // namespace lazuli::wgsl
