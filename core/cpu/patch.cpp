#include "core/cpu/patch.h"

#include <cstring>

namespace lazuli::cpu {
namespace {

// How a piece covers the innermost axes of a place: as equal runs at equal steps.
struct PieceShape {
  int64_t runs;
  int64_t stride;
  int64_t runLength;

  explicit PieceShape(const kernels::Walk& place)
      : runs(place.inner().size), stride(place.inner().stride), runLength(1) {
    if (stride != 1) return;
    runLength = std::exchange(runs, place.rank() > 1 ? place.axis(1).size : 1);
    if (place.rank() > 1) stride = place.axis(1).stride;
  }

  int64_t elements() const { return runs * runLength; }
};

}  // namespace

int64_t Patch::bytesFor(const kernels::Walk& place, int64_t count, int width) {
  return count * width + count / PieceShape(place).elements() * int64_t{sizeof(PatchPiece)};
}

std::byte* Patch::addPiece(int64_t offset, int64_t runs, int64_t stride, int64_t runLength) {
  const PatchPiece piece{static_cast<uint32_t>(offset * width_), static_cast<uint32_t>(runs),
                         static_cast<int32_t>(stride * width_),
                         static_cast<uint32_t>(runLength * width_)};
  std::byte* const at = block_.data() + used_;
  std::memcpy(at, &piece, sizeof piece);
  used_ += sizeof piece + size_t{piece.count} * piece.runBytes;
  return at + sizeof piece;
}

void Patch::add(const std::byte* data, const kernels::Walk& place, int64_t count, int64_t offset) {
  const PieceShape piece(place);
  for (int64_t first = 0; first < count; first += piece.elements()) {
    place.read(
        addPiece(offset + place.locate(first).offset, piece.runs, piece.stride, piece.runLength),
        offsetBy(data, offset * width_), first, static_cast<Index>(piece.elements()), width_);
  }
}

void Patch::addRun(const std::byte* data, int64_t offset, int64_t count) {
  std::memcpy(addPiece(offset, 1, 0, count), offsetBy(data, offset * width_),
              static_cast<size_t>(count * width_));
}

}  // namespace lazuli::cpu
