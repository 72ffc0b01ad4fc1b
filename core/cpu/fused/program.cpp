#include "core/cpu/fused/program.h"

#include <algorithm>

#include "core/kernels/elementwise/convert.h"
#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/reduce/reduce.h"

namespace lazuli::cpu {
namespace {

// Generating and compiling a loop costs about as much as interpreting this many elements.
constexpr int64_t kElementsWorthGenerating = 1 << 18;
// And finding one that has been compiled already, as much as this many.
constexpr int64_t kElementsWorthFinding = 1 << 12;
constexpr int64_t kStreamedRow = 1 << 18;
constexpr int64_t kReadAheadBytes = 1 << 20;

int64_t weightOf(Opcode opcode) {
  const bool isSlow = infoOf(opcode).signature == Signature::Float || opcode == Opcode::Pow ||
                      opcode == Opcode::Mod || opcode == Opcode::FloorDiv;
  return isSlow ? Program::kSlowWeight : 1;
}

// Kernels that share a count only have their loops generated sooner.
int64_t& elementsSeenBy(const Kernel& kernel) {
  static int64_t counts[1024];
  uint32_t hash = 0;
  for (const auto& [opcode, dtype, operands] : kernel.instructions) {
    const int word = static_cast<int>(opcode) << 16 | static_cast<int>(dtype) << 8;
    hash = (hash + word + operands.back()) * 0x9E3779B1;
  }
  return counts[hash >> 22];
}

bool keepsNarrowValuesInRange(Opcode opcode) {
  return opcode == Opcode::Where || opcode == Opcode::Maximum || opcode == Opcode::Minimum;
}

// Reading a transposed source one row at a time would use a few bytes of each cache line.
Index readAheadFor(const kernels::Walk& walk, int width, Index block) {
  const int64_t rowLength = walk.inner().size;
  if (walk.rank() < 2 || walk.axis(1).stride != 1 || std::abs(walk.inner().stride) <= 1) return 0;
  const int64_t rows = std::min<int64_t>(256 / width, kReadAheadBytes / (rowLength * width));
  return rows >= 4 && (rows - 1) * rowLength >= 2 * int64_t{block}
             ? static_cast<Index>(rows * rowLength)
             : 0;
}

}  // namespace

Program::Program(const Kernel& kernel, Use use, const Axes& order, const kernels::Walk* place)
    : size_(countOf(kernel.shape)),
      rowLength_(place == nullptr ? size_ : place->inner().size),
      elementsSeenByAll_(&elementsSeenBy(kernel)) {
  if (place != nullptr) place_ = *place;
  int widest = 4;
  for (int value = 0; value < kernel.valueCount(); ++value)
    widest = std::max(widest, bytesOf(kernel.dtypeOf(value)));
  // Integers reach bf16 by way of f64.
  for (const auto& [opcode, dtype, operands] : kernel.instructions) {
    if (dtype == DType::BF16 && isInteger(kernel.dtypeOf(operands.back())))
      widest = std::max(widest, 8);
  }
  for (const Access& access : kernel.loads) {
    const kernels::Walk walk(order.empty() ? access.layout : access.layout.permuted(order));
    loads_.push_back({access.buffer, bytesOf(access.dtype), walk, 0, access.offsetArgument});
    if (walk.rank() > 1) rowLength_ = std::min(rowLength_, walk.inner().size);
  }
  const bool stores = use == Use::StoreInOrder || use == Use::StoreAnywhere;
  stopsAtRows_ = stores && rowLength_ >= 128;
  for (Load& load : loads_)
    load.isUniform = load.walk.inner().stride == 0 && (stopsAtRows_ || load.walk.rank() == 1);
  lower(kernel, stores);
  assignRegisters(stores);
  segments_.push_back({0, static_cast<int>(calls_.size()), nullptr});

  // The blocks in use at once should share the L1 cache.
  const int64_t fits = 32 * 1024 / (widest * (registers_ + std::ssize(loads_) + 1));
  block_ = static_cast<Index>(
      std::clamp<int64_t>(std::bit_floor(static_cast<uint64_t>(fits)), kernels::kSpan, 2048));
  const int64_t held = std::min<int64_t>(block_, size_);
  scratch_.add((std::ssize(loads_) + 1 + registers_) * int64_t{sizeof(Location)});
  cursorsOffset_ = scratch_.add(std::ssize(loads_) * int64_t{sizeof(Evaluator::Cursor)});
  registerBytes_ = roundUp(held * widest + 64, 64);
  registersOffset_ = scratch_.add(registers_ * registerBytes_);
  for (Load& load : loads_) {
    if (load.buffer != kNoBuffer && load.walk.rank() == 1 && load.walk.inner().stride == 1)
      continue;
    if (load.buffer != kNoBuffer && (use == Use::StoreInOrder || use == Use::ReduceInOrder)) {
      load.readAhead = readAheadFor(load.walk, load.width, block_);
    }
    load.cacheOffset = scratch_.add(std::max<int64_t>(held, load.readAhead) * load.width);
  }
}

// Gives each call a result location of its own, which `assignRegisters` then folds onto a few.
void Program::lower(const Kernel& kernel, bool stores) {
  const auto emit = [&](kernels::Loop loop, Opcode opcode, DType lanes,
                        SmallVector<int, 3> operands, int width) {
    if (loop == nullptr) return operands[0];
    const int result = outputLocation() + 1 + static_cast<int>(calls_.size());
    calls_.push_back({loop, {opcode, lanes, result, std::move(operands)}, width});
    return result;
  };
  const auto convert = [&](kernels::Loop loop, DType from, int location, int width) {
    return emit(loop, Opcode::Cast, lanesOf(from), {location}, width);
  };
  const auto laneWidth = [](DType dtype) { return bytesOf(lanesOf(dtype)); };

  std::vector<int> locations;
  for (const Access& load : kernel.loads) {
    locations.push_back(convert(kernels::widenLoop(load.dtype), load.dtype,
                                static_cast<int>(locations.size()), laneWidth(load.dtype)));
  }
  for (const auto& [opcode, dtype, operands] : kernel.instructions) {
    const DType from = kernel.dtypeOf(operands.back());
    int location = locations[operands[0]];
    if (opcode == Opcode::Cast) {
      for (const kernels::Loop loop : kernels::castLoops(from, dtype))
        location = convert(loop, from, location, laneWidth(dtype));
    } else if (opcode != Opcode::Bitcast) {
      SmallVector<int, 3> sources;
      for (const int operand : operands) sources.push_back(locations[operand]);
      location = emit(kernels::loopFor(opcode, lanesOf(from)), opcode, lanesOf(from), sources,
                      laneWidth(dtype));
      if (!keepsNarrowValuesInRange(opcode))
        location = convert(kernels::rewrapLoop(dtype), dtype, location, laneWidth(dtype));
    }
    locations.push_back(location);
    weight_ += weightOf(opcode);
  }
  resultLocation_ = locations.back();
  if (!stores) return;
  const DType result = kernel.dtypeOf(kernel.valueCount() - 1);
  // Narrowing rounds or wraps by itself.
  if (!calls_.empty() && calls_.back().loop == kernels::rewrapLoop(result)) {
    resultLocation_ = calls_.back().operation.operands[0];
    calls_.pop_back();
  }
  resultLocation_ = convert(kernels::narrowLoop(result), result, resultLocation_, bytesOf(result));
  if (calls_.empty())
    emit(kernels::loopFor(Opcode::Copy, result), Opcode::Copy, result, {0}, bytesOf(result));
}

void Program::assignRegisters(bool stores) {
  const int firstRegister = outputLocation() + 1;
  std::vector<int> lastUse(calls_.size(), static_cast<int>(calls_.size()));
  for (int index = 0; index < std::ssize(calls_); ++index) {
    for (const int location : calls_[index].operation.operands) {
      if (location >= firstRegister) lastUse[location - firstRegister] = index;
    }
  }
  std::vector<int> spare;
  for (int index = 0; index < std::ssize(calls_); ++index) {
    LaneOperation& operation = calls_[index].operation;
    SmallVector<int, 3> dying;
    for (int& location : operation.operands) {
      if (location < firstRegister) continue;
      const int writer = location - firstRegister;
      location = calls_[writer].operation.result;
      if (lastUse[writer] == index && !dying.contains(location)) dying.push_back(location);
    }
    if (stores && index + 1 == std::ssize(calls_)) {
      operation.result = outputLocation();
    } else if (spare.empty()) {
      operation.result = firstRegister + registers_++;
    } else {
      operation.result = spare.back();
      spare.pop_back();
    }
    // Only now, since a result that is wider than its operand must not overwrite it.
    spare.insert(spare.end(), dying.begin(), dying.end());
  }
  if (!calls_.empty()) resultLocation_ = calls_.back().operation.result;
}

bool Program::readsAheadIn(BufferId buffer) const {
  return std::ranges::any_of(
      loads_, [&](const Load& load) { return load.buffer == buffer && load.readAhead > 0; });
}

int64_t Program::unitElements() const {
  int64_t elements = std::clamp<int64_t>(8 * kUnitElements / (weight_ + 4), 4096, kUnitElements);
  for (const Load& load : loads_) {
    if (load.readAhead > 0) return roundUp(elements, load.readAhead);
  }
  return rowLength_ <= elements ? roundDown(elements, std::max<int64_t>(rowLength_, 1))
                                : roundDown(elements, block_);
}

void Program::expect(int64_t elements) const {
  if (isGenerated_) return;
  elementsSeen_ += elements;
  *elementsSeenByAll_ += elements;
  isGenerated_ =
      elementsSeen_ >= kElementsWorthFinding && *elementsSeenByAll_ >= kElementsWorthGenerating;
  if (isGenerated_ && !generateSweep()) generate();
}

bool Program::generateSweep() const {
  if (calls_.empty() || rowLength_ < std::min(size_, kShortestSweptRow)) return false;
  LoopSource source;
  for (const Call& call : calls_) {
    if (!source.add(call.operation)) return false;
  }
  for (int location = 0; location < outputLocation(); ++location) {
    const Index stride = loads_[location].walk.inner().stride;
    if (loads_[location].buffer == kNoBuffer || (stride != 0 && stride != 1)) return false;
    if (stride == 0) source.uniform.push_back(location);
  }
  if (source.wideBools.contains(resultLocation_)) return false;
  source.kept = {resultLocation_};
  source.sums = sweepSums();
  source.prefetches = bytesOf(calls_[0].operation.lanes) == prefetchedWidth_;
  source.streams = resultLocation_ == outputLocation() && rowLength_ >= kStreamedRow;
  sweep_ = GeneratedLoop::of(source);
  return true;
}

void Program::generate() const {
  const int count = static_cast<int>(calls_.size());
  const auto isReadFrom = [&](int location, int index) {
    for (; index < count; ++index) {
      if (calls_[index].operation.operands.contains(location)) return true;
      if (calls_[index].operation.result == location) return false;
    }
    return location == resultLocation_;
  };
  std::vector<Segment> segments;
  for (int first = 0; first < count; first = segments.back().last) {
    LoopSource source;
    int last = count + 1;
    // The longest run that keeps no wide bool.
    do {
      const int end = last - 1;
      source = {};
      for (last = first; last < end && source.add(calls_[last].operation);) ++last;
    } while (std::ranges::any_of(source.wideBools,
                                 [&](int location) { return isReadFrom(location, last); }));
    source.prefetches = first == 0 && bytesOf(calls_[0].operation.lanes) == prefetchedWidth_;
    for (const LaneOperation& operation : source.operations) {
      if (isReadFrom(operation.result, last) && !source.kept.contains(operation.result))
        source.kept.push_back(operation.result);
    }
    for (int location = 0; location < outputLocation(); ++location) {
      if (loads_[location].isUniform) source.uniform.push_back(location);
    }

    segments.push_back(
        {first, std::max(last, first + 1), last > first ? GeneratedLoop::of(source) : nullptr});
  }
  segments_ = std::move(segments);
}

}  // namespace lazuli::cpu
