// It walks the steps backwards. If all the reads of a buffer want the same box of it, the buffer
// becomes that box, and its step in turn reads less. Where the box starts is known only at each
// run, so a read of a buffer that stays whole gets an offset that is derived from the slice's.
//
// Nothing that can fail on its data is narrowed, so a slice hides no error.
#include "core/plan/narrowing.h"

#include <algorithm>

#include "core/graph/box.h"

namespace lazuli {
namespace {

// What is kept of one axis.
struct Cut {
  int64_t size;
  int64_t step = 1;
  Coordinate start{};

  bool isWhole() const { return start.offsetArgument == kFixedOffset; }
  bool operator==(const Cut&) const = default;
};

// One for each axis, or none to keep everything.
using Cuts = SmallVector<Cut, 4>;

Shape keptShape(const Cuts& cuts) {
  Shape shape;
  for (const Cut& cut : cuts) shape.push_back(cut.size);
  return shape;
}

class Narrower {
 public:
  Narrower(Plan& plan, const Reaches& reaches)
      : plan_(plan),
        reaches_(reaches),
        offsetCount_(reaches.size()),
        latestRead_(plan.buffers.size(), kNoRead) {}

  void run() {
    for (Plan::Root& root : plan_.roots) addRead(root.access, {});
    for (size_t index = plan_.steps.size(); index-- > 0;) narrow(plan_.steps[index]);
    for (const Read& read : reads_) applyCuts(*read.access, read.cuts);
  }

 private:
  static constexpr int kNoRead = -1;

  struct Read {
    Access* access;
    // Of the access's own axes, and yet to be applied.
    Cuts cuts;
    int previous;  // of the same buffer
  };

  void addRead(Access& access, const Cuts& cuts) {
    const int index = static_cast<int>(reads_.size());
    reads_.push_back(
        {&access, cuts,
         access.buffer == kNoBuffer ? kNoRead : std::exchange(latestRead_[access.buffer], index)});
  }

  // In the buffer's axes.
  Cuts cutsWantedBy(const Read& read, const Buffer& buffer) const {
    const auto& [id, dtype, layout, offsetArgument] = *read.access;
    const bool isSlice = offsetArgument != kFixedOffset;
    Axes along;
    if ((isSlice ? reaches_[offsetArgument] == Reach::Anywhere
                 : read.cuts.empty() || layout.offset != 0) ||
        dtype != buffer.dtype || !isBox(layout, buffer.shape, false, along))
      return {};
    const Dims units = Layout::rowMajor(buffer.shape).strides;
    Cuts cuts;
    for (int at = 0; at < units.size(); ++at) {
      const int axis = along.indexOf(at);
      const int64_t whole = buffer.shape[at].value();
      Cut cut{1};
      if (axis >= 0)
        cut = {layout.shape[axis].value(), layout.strides[axis].value() / units[at].value()};
      if (cut.size != whole || cut.step != 1) {
        if (!isSlice) return {};
        cut.start = {offsetArgument, units[at].value(), whole};
      }
      cuts.push_back(isSlice || axis < 0 ? cut : read.cuts[axis]);
    }
    return cuts;
  }

  Cuts cutsWantedOf(BufferId id) const {
    const Buffer& buffer = plan_.buffers[id];
    Cuts cuts;
    for (int read = latestRead_[id]; read != kNoRead; read = reads_[read].previous) {
      const Cuts wanted = cutsWantedBy(reads_[read], buffer);
      if (wanted.empty() || (!cuts.empty() && wanted != cuts)) return {};
      cuts = wanted;
    }
    // More than a quarter may not repay the shorter runs that its inputs would be read in.
    if (cuts.empty() || 4 * sizeOf(keptShape(cuts)).value() > sizeOf(buffer.shape).value())
      return {};
    return cuts;
  }

  bool canNarrow(const Step& step, const Cuts& cuts) const {
    bool can = std::ranges::count(plan_.caches, step.output(), &NodeBuffer::buffer) == 0;
    step.forEachRead([&](const Access& read) {
      can &= !anySymbolic(read.layout.shape) && !anySymbolic(read.layout.strides);
    });
    if (!step.routine) {
      for (const Instruction& instruction : step.kernels[0].instructions)
        can &= instruction.opcode != Opcode::Pow || isFloat(instruction.dtype);
      return can;
    }
    const Routine& routine = *step.routine;
    // Panels hold all the columns.
    if (routine.kind() == Kind::MatMul)
      return can && (routine.inputs.size() == 2 || cuts.back().isWhole());
    const bool isSort = routine.kind() == Kind::Sort;
    for (int axis = 0; axis < cuts.size(); ++axis) {
      if (cuts[axis].isWhole()) continue;
      can &= !isSort || (axis == cuts.size() - 1 && cuts[axis].step == 1 &&
                         reaches_[cuts[axis].start.offsetArgument] == Reach::RowStarts);
      for (const Access& place : routine.places) {
        can &= place.offsetArgument == kFixedOffset && !place.layout.offset.isSymbolic() &&
               place.layout.shape[axis] == routine.shape[axis] &&
               place.layout.strides == Layout::rowMajor(routine.shape).strides;
      }
    }
    return can && (isSort || routine.kind() == Kind::Assemble);
  }

  // Points the reads of a buffer at the box that it becomes.
  void shrink(BufferId id, const Layout& box) {
    Shape& shape = plan_.buffers[id].shape;
    for (int read = latestRead_[id]; read != kNoRead; read = reads_[read].previous) {
      auto& [access, cuts, previous] = reads_[read];
      const bool isSlice = std::exchange(access->offsetArgument, kFixedOffset) != kFixedOffset;
      Axes along;
      isBox(access->layout, shape, false, along);
      for (int axis = 0; axis < along.size(); ++axis) {
        if (along[axis] == kNoBaseAxis) continue;
        access->layout.strides[axis] = box.strides[along[axis]];
        if (!isSlice) cuts[axis] = {cuts[axis].size};
      }
    }
    shape = box.shape;
  }

  void narrow(Step& step) {
    if (step.routine && step.routine->kind() == Kind::MatMul)
      step.routine->wholeInputs = std::vector<Access>(step.routine->inputs);
    Cuts cuts = cutsWantedOf(step.output());
    if (!cuts.empty() && !canNarrow(step, cuts)) cuts.clear();
    const Layout box = Layout::rowMajor(keptShape(cuts));
    if (!cuts.empty()) shrink(step.output(), box);
    if (step.routine) return narrowRoutine(*step.routine, cuts, box);
    Kernel& kernel = step.kernels[0];
    if (!cuts.empty()) {
      if (kernel.reduction) {
        for (const int axis : kernel.reduction->axes)
          cuts.insert(axis, {kernel.shape[axis].value()});
      }
      kernel.shape = keptShape(cuts);
    }
    for (Access& load : kernel.loads) addRead(load, cuts);
  }

  void narrowRoutine(Routine& routine, const Cuts& cuts, const Layout& box) {
    for (int index = 0; index < std::ssize(routine.inputs); ++index) {
      const Shape& shape = routine.inputs[index].layout.shape;
      Cuts own;
      for (int axis = 0; !cuts.empty() && routine.kind() != Kind::Sort && axis < shape.size();
           ++axis) {
        // The depth of a product's operands, and the elements of its panels.
        const bool isInner =
            routine.kind() == Kind::MatMul && axis == shape.size() - (index == 1 ? 2 : 1);
        own.push_back(isInner || cuts[axis].isWhole() ? Cut{shape[axis].value()} : cuts[axis]);
      }
      addRead(routine.inputs[index], own);
      if (own.empty() || routine.places.empty()) continue;
      Layout& place = routine.places[index].layout;
      int64_t rest = place.offset.value();
      int64_t offset = 0;
      for (int axis = 0; axis < own.size(); ++axis) {
        offset += rest / place.strides[axis].value() * box.strides[axis].value();
        rest %= place.strides[axis].value();
      }
      place = {keptShape(own), box.strides, offset};
    }
    if (!cuts.empty()) routine.shape = box.shape;
  }

  void applyCuts(Access& access, const Cuts& cuts) {
    Layout& layout = access.layout;
    const size_t earlierTerms = plan_.offsetTerms.size();
    for (int axis = 0; axis < cuts.size(); ++axis) {
      const int64_t stride = layout.strides[axis].value();
      if (!cuts[axis].isWhole() && stride != 0)
        plan_.offsetTerms.push_back({offsetCount_, cuts[axis].start, stride});
      layout.shape[axis] = cuts[axis].size;
      layout.strides[axis] = stride * cuts[axis].step;
    }
    if (plan_.offsetTerms.size() == earlierTerms) return;
    if (access.offsetArgument != kFixedOffset)
      plan_.offsetTerms.push_back({offsetCount_, {access.offsetArgument}, 1});
    access.offsetArgument = offsetCount_++;
  }

  Plan& plan_;
  const Reaches& reaches_;
  int offsetCount_;
  std::vector<Read> reads_;
  // Indexed by buffer.
  std::vector<int> latestRead_;
};

}  // namespace

void narrowToSlices(Plan& plan, const Reaches& reaches) {
  if (reaches.contains(Reach::Box) || reaches.contains(Reach::RowStarts))
    Narrower(plan, reaches).run();
}

}  // namespace lazuli
