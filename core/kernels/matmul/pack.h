// Writes the right operand of a product in its PanelFormat.
#pragma once

#include "core/base/panel_format.h"
#include "core/kernels/matmul/matrix.h"

namespace lazuli::kernels {

// The most that one call packs.
inline constexpr Index kBlockSteps = 256;
inline constexpr Index kBlockPanels = 32;
inline constexpr Index kPackScratchBytes = 16 * 1024 + Matrix::kScratchBytes;

// Panel p starts `p * panelBytes` after `to`.
void packBlock(std::byte* to, Index panelBytes, const Matrix& b, Index rows, Index columns,
               PanelFormat format, std::byte* scratch);

}  // namespace lazuli::kernels
