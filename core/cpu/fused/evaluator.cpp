#include <algorithm>

#include "core/cpu/fused/program.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/reduce/reduce.h"
#include "core/kernels/reduce/totals.h"

namespace lazuli::cpu {
namespace {

// V8 can switch to optimised code only between calls.
constexpr Index kLongestCall = 32768;

}  // namespace

Evaluator::Evaluator(const Program& program, const Memory& memory, std::byte* scratch)
    : program_(&program),
      locations_(reinterpret_cast<Location*>(scratch)),
      cursors_(reinterpret_cast<Cursor*>(scratch + program.cursorsOffset_)),
      sweep_(program.sweep_ == nullptr ? nullptr : program.sweep_->link()) {
  for (int location = 0; location < program.outputLocation(); ++location) {
    const Load& load = program.loads_[location];
    cursors_[location] = {load.buffer == kNoBuffer ? nullptr : memory.buffers[load.buffer],
                          scratch + load.cacheOffset, 0, 0,
                          load.offsetArgument == kFixedOffset
                              ? 0
                              : static_cast<int32_t>(memory.offsets[load.offsetArgument].value())};
  }
  for (int index = 0; index < program.registers_; ++index) {
    locations_[program.outputLocation() + 1 + index].address =
        scratch + program.registersOffset_ + index * program.registerBytes_;
  }
}

void Evaluator::relocate(BufferId buffer, const std::byte* address) {
  for (int location = 0; location < program_->outputLocation(); ++location) {
    if (program_->loads_[location].buffer == buffer) cursors_[location].base = address;
  }
}

Evaluator Evaluator::scaled(double factor, DType dtype, std::byte* block) const {
  Evaluator evaluator = *this;
  evaluator.sweep_ = nullptr;
  evaluator.scaling_ = {factor, dtype, block};
  return evaluator;
}

const std::byte* Evaluator::fetch(const Load& load, Cursor& cursor, int64_t position,
                                  Index count) const {
  const kernels::Walk& walk = load.walk;
  const auto [offset, runLength] = walk.locate(position);
  if (load.buffer == kNoBuffer) {
    auto* positions = reinterpret_cast<int32_t*>(cursor.cache);
    if (load.isUniform)
      std::fill_n(positions, count, offset);
    else
      walk.readOffsets(positions, position, count);
    if (const int32_t shift = cursor.shift; shift != 0) {
      for (Index at = 0; at < count; ++at) positions[at] += shift;
    }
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

void Evaluator::interpret(const Program::Segment& segment, Index count) const {
  const auto at = [&](int location) { return locations_[location].address; };
  for (int index = segment.first; index < segment.last; ++index) {
    const Call& call = program_->calls_[index];
    const int* operands = call.operation.operands.data();
    const int last = call.operation.operands.size() - 1;
    call.loop(at(call.operation.result), at(operands[0]), at(operands[std::min(1, last)]),
              at(operands[last]), count);
  }
}

const std::byte* Evaluator::interpretScaled(Index count) const {
  const std::vector<Call>& calls = program_->calls_;
  const LaneOperation* last = calls.empty() ? nullptr : &calls.back().operation;
  const bool squares =
      last != nullptr && last->opcode == Opcode::Mul && last->operands[0] == last->operands[1];
  interpret({0, static_cast<int>(calls.size()) - (squares ? 1 : 0), nullptr}, count);
  const auto& [factor, dtype, block] = scaling_;
  const std::byte* values =
      locations_[squares ? last->operands[0] : program_->resultLocation_].address;
  kernels::scaleFloats(block, values, count, factor, dtype);
  if (squares) calls.back().loop(block, block, values, values, count);
  return block;
}

// `out` is the address of position `first`, or what the offsets of `place` count from.
void Evaluator::sweep(std::byte* out, int64_t first, int64_t last, const kernels::Walk* place) {
  const Program& program = *program_;
  const int width = bytesOf(program.calls_[0].operation.lanes);
  const bool sums = program.sweepSums();
  const int64_t row = sums ? program.summedLength_ : program.rowLength_;
  while (first < last) {
    const auto count = static_cast<Index>(std::min<int64_t>(last - first, kLongestCall));
    const auto columns = static_cast<Index>(std::min<int64_t>(count, row - first % row));
    Index rows = columns == row ? count / columns : 1;
    // It also cuts `rows` to those that lie evenly apart.
    const auto locate = [&](const kernels::Walk& walk, const std::byte* base) -> Location {
      const auto [offset, runLength] = walk.locate(first);
      Index step = walk.inner().stride * columns;
      if (rows > 1 && walk.rank() > 1) {
        const bool spansRows = walk.inner().size > row;
        if (!spansRows) step = walk.axis(1).stride;
        const int64_t evenRows =
            spansRows ? runLength / row : walk.axis(1).size - first / row % walk.axis(1).size;
        rows = static_cast<Index>(std::min<int64_t>(rows, evenRows));
      }
      return {const_cast<std::byte*>(offsetBy(base, int64_t{offset} * width)),
              static_cast<Index>(int64_t{step} * width)};
    };
    for (int location = 0; location < program.outputLocation(); ++location)
      locations_[location] = locate(program.loads_[location].walk, cursors_[location].base);
    const auto outBytes =
        static_cast<Index>((sums ? ceilDiv(columns, kernels::kSpan) : columns) * width);
    locations_[program.resultLocation_] =
        place == nullptr ? Location{out, outBytes} : locate(*place, out);
    sweep_(locations_, columns * width, rows, offsetBy(prefetched_, first * width));
    first += int64_t{rows} * columns;
    if (place == nullptr) out += rows * outBytes;
  }
}

const std::byte* Evaluator::evaluate(int64_t position, Index count, std::byte* out) {
  const Program& program = *program_;
  locations_[program.outputLocation()].address = out;
  if (sweep_ != nullptr) {
    std::byte* const results = locations_[program.resultLocation_].address;
    sweep(results, position, position + count);
    return locations_[program.resultLocation_].address = results;
  }
  for (int location = 0; location < program.outputLocation(); ++location) {
    locations_[location].address = const_cast<std::byte*>(
        fetch(program.loads_[location], cursors_[location], position, count));
  }
  if (scaling_.block != nullptr) return interpretScaled(count);
  for (const Program::Segment& segment : program.segments_) {
    const auto loop = segment.generated == nullptr ? nullptr : segment.generated->link();
    if (loop == nullptr) {
      interpret(segment, count);
      continue;
    }
    const int width = bytesOf(program.calls_[segment.first].operation.lanes);
    loop(locations_, count * width, 1, offsetBy(prefetched_, position * width));
  }
  return locations_[program.resultLocation_].address;
}

const std::byte* Evaluator::inPlace(int64_t position, int64_t count) const {
  const Load* load = program_->plainLoad();
  if (load == nullptr || load->walk.inner().stride != 1 || scaling_.block != nullptr)
    return nullptr;
  const auto [offset, runLength] = load->walk.locate(position);
  return runLength >= count ? offsetBy(cursors_[0].base, int64_t{offset} * load->width) : nullptr;
}

void Evaluator::store(std::byte* out, int64_t first, int64_t last) {
  const Program& program = *program_;
  const int width = program.calls_.back().width;
  const kernels::Walk* const place = program.place_ ? &*program.place_ : nullptr;
  if (sweep_ != nullptr)
    return sweep(place != nullptr ? out : offsetBy(out, first * width), first, last, place);
  const int64_t row = program.rowLength_;
  const int64_t longest = program.stopsAtRows_ ? program.block_ : roundDown(program.block_, row);
  while (first < last) {
    int64_t count = std::min(longest, last - first);
    if (program.stopsAtRows_) count = std::min(count, row - first % row);
    int64_t offset = first;
    if (place != nullptr) {
      offset = place->locate(first).offset;
      count = std::min(count, place->locate(first).runLength);
    }
    evaluate(first, static_cast<Index>(count), offsetBy(out, offset * width));
    first += count;
  }
}

}  // namespace lazuli::cpu
