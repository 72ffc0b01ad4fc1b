#include <algorithm>

#include "core/cpu/program.h"
#include "core/kernels/tile.h"

namespace lazuli::cpu {
namespace {

constexpr int64_t kStreamElements = 32768;

}  // namespace

Evaluator::Evaluator(const Program& program, const Memory& memory, std::byte* scratch)
    : program_(&program),
      slots_(reinterpret_cast<std::byte**>(scratch)),
      cursors_(reinterpret_cast<Cursor*>(scratch + program.cursorsOffset_)) {
  for (int slot = 0; slot < program.outputSlot(); ++slot) {
    const Load& load = program.loads_[slot];
    cursors_[slot] = {load.buffer == kNoBuffer ? nullptr : memory.buffers[load.buffer],
                      scratch + load.cacheOffset, 0, 0};
  }
  for (const Program::Segment& segment : program.segments_) {
    if (segment.generated != nullptr && segment.generated->link() == nullptr)
      usesGenerated_ = false;
  }
  for (int index = 0; index < program.registers_; ++index) {
    slots_[program.outputSlot() + 1 + index] =
        scratch + program.registersOffset_ + index * program.registerBytes_;
  }
}

void Evaluator::relocate(BufferId buffer, const std::byte* address) {
  for (int slot = 0; slot < program_->outputSlot(); ++slot) {
    if (program_->loads_[slot].buffer == buffer) cursors_[slot].base = address;
  }
}

const std::byte* Evaluator::fetch(const Load& load, Cursor& cursor, int64_t position,
                                  Index count) const {
  const kernels::Walk& walk = load.walk;
  const auto [offset, runLength] = walk.locate(position);
  // Generated code reads one whole vector of a uniform value, however short the block.
  const Index oneVector = 16 / load.width;
  if (load.isUniform)
    count = load.needsOneVector && usesGenerated_ ? oneVector : std::max(count, oneVector);
  if (load.buffer == kNoBuffer) {
    auto* positions = reinterpret_cast<int32_t*>(cursor.cache);
    if (load.isUniform)
      std::fill_n(positions, count, offset);
    else
      walk.readOffsets(positions, position, count);
    return cursor.cache;
  }
  const std::byte* source = offsetBy(cursor.base, int64_t{offset} * load.width);
  const Index stride = walk.inner().stride;
  if (stride == 1 && runLength >= count) return source;

  if (load.readAhead > 0) {
    if (position < cursor.cachedFrom || position + count > cursor.cachedFrom + cursor.cachedCount) {
      cursor.cachedFrom = position + runLength - walk.inner().size;
      cursor.cachedCount = static_cast<Index>(
          std::min<int64_t>(load.readAhead, program_->size_ - cursor.cachedFrom));
      walk.read(cursor.cache, cursor.base, cursor.cachedFrom, cursor.cachedCount, load.width);
    }
    return cursor.cache + (position - cursor.cachedFrom) * load.width;
  }

  // A broadcast value, or a broadcast row, is the same block whenever it starts at the same offset.
  const bool isOneValue = load.isUniform || (stride == 0 && runLength >= count);
  const bool repeats = isOneValue || (walk.rank() == 2 && walk.axis(1).stride == 0);
  if (repeats && cursor.cachedFrom == offset && cursor.cachedCount >= count) return cursor.cache;
  if (isOneValue) {
    kernels::copyTile(cursor.cache, {0, 1}, source, {0, 0}, 1, count, load.width);
  } else {
    walk.read(cursor.cache, cursor.base, position, count, load.width);
  }
  cursor.cachedFrom = offset;
  cursor.cachedCount = repeats ? count : 0;
  return cursor.cache;
}

void Evaluator::interpret(const Program::Segment& segment, Index first, Index count) const {
  const auto at = [&](int slot) {
    return slots_[slot] +
           (slot < program_->outputSlot() && program_->loads_[slot].isUniform ? 0 : first);
  };
  for (int index = segment.first; index < segment.last; ++index) {
    const Call& call = program_->calls_[index];
    const int* operands = call.operation.operands.data();
    const int last = call.operation.operands.size() - 1;
    call.loop(at(call.operation.result), at(operands[0]), at(operands[std::min(1, last)]),
              at(operands[last]), count);
  }
}

const std::byte* Evaluator::evaluate(int64_t position, Index count, std::byte* out) {
  const Program& program = *program_;
  for (int slot = 0; slot < program.outputSlot(); ++slot) {
    slots_[slot] =
        const_cast<std::byte*>(fetch(program.loads_[slot], cursors_[slot], position, count));
  }
  slots_[program.outputSlot()] = out;
  for (const Program::Segment& segment : program.segments_) {
    if (segment.generated == nullptr || !usesGenerated_) {
      interpret(segment, 0, count);
      continue;
    }
    // Generated code does whole vectors. The interpreter gives the same bits for the rest.
    const int width = program.calls_[segment.first].width;
    const Index whole = count * width / 16 * 16;

    if (whole > 0) segment.generated->link()(slots_, whole, offsetBy(warmed_, position * width));
    if (whole < count * width) interpret(segment, whole, count - whole / width);
  }
  return slots_[program.resultSlot_];
}

const std::byte* Evaluator::inPlace(int64_t position, int64_t count) const {
  const Load* load = program_->plainLoad();
  if (load == nullptr || load->walk.inner().stride != 1) return nullptr;
  const auto [offset, runLength] = load->walk.locate(position);
  return runLength >= count ? offsetBy(cursors_[0].base, int64_t{offset} * load->width) : nullptr;
}

void Evaluator::store(std::byte* out, int64_t first, int64_t last) {
  const Program& program = *program_;
  const int width = program.calls_.back().width;
  const int64_t row = program.rowLength_;
  int64_t longest = program.stopsAtRows_ ? program.block_ : roundDown(program.block_, row);
  // Still several calls, since V8 can switch to optimised code only between them.
  if (program.streams_ && usesGenerated_) longest = kStreamElements;
  while (first < last) {
    int64_t count = std::min(longest, last - first);
    if (program.stopsAtRows_) count = std::min(count, row - first % row);
    // What is left of the last vector is interpreted, in registers that hold only a block.
    if (count > program.block_) count = roundDown(count, 4);
    evaluate(first, static_cast<Index>(count), offsetBy(out, first * width));
    first += count;
  }
}

}  // namespace lazuli::cpu
