#include "core/gpu/description.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/json.h"

namespace lazuli {
namespace {

class PlanWriter {
 public:
  PlanWriter(std::vector<Dim>& sizes, Bindings outer) : sizes_(sizes), outer_(std::move(outer)) {}

  Json of(const Plan& plan) {
    Json arguments = Json::list();
    for (const NodeBuffer& argument : plan.arguments) arguments.add(argument.buffer);
    Json caches = Json::list();
    for (const NodeBuffer& cache : plan.caches) caches.add(cache.buffer);
    Json roots = Json::list();
    for (const Plan::Root& root : plan.roots) roots.add(root.access.buffer);
    return Json::object()
        .set("buffers", all(plan.buffers))
        .set("steps", all(plan.steps))
        .set("arguments", arguments)
        .set("caches", caches)
        .set("roots", roots);
  }

 private:
  template <typename... Parts>
  static Json tuple(const Parts&... parts) {
    return Json::listOf(std::initializer_list<Json>{parts...});
  }

  template <typename Items>
  Json all(const Items& items) {
    Json list = Json::list();
    for (const auto& item : items) list.add(of(item));
    return list;
  }

  static Json of(DType dtype) { return infoOf(dtype).name; }
  static Json of(Opcode opcode) { return infoOf(opcode).name; }

  size_t placeOf(Dim size) {
    const auto place = static_cast<size_t>(std::ranges::find(sizes_, size) - sizes_.begin());
    if (place == sizes_.size()) sizes_.push_back(size);
    return place;
  }

  Json of(Dim own) {
    const Dim size = own.substitute(outer_);
    if (!size.isSymbolic()) return size.value();
    for (const Dim symbol : size.symbols()) placeOf(symbol);
    return toString(placeOf(size));
  }

  Json of(const Buffer& buffer) { return tuple(of(buffer.dtype), all(buffer.shape)); }

  Json of(const Access& access) {
    const auto& [shape, strides, offset] = access.layout;
    return tuple(access.buffer, of(access.dtype), all(shape), all(strides), of(offset),
                 access.offsetArgument);
  }

  static Json of(const Instruction& instruction) {
    return tuple(of(instruction.opcode), of(instruction.dtype), Json::listOf(instruction.operands));
  }

  Json of(const Kernel& kernel) {
    Json fields =
        tuple(all(kernel.shape), all(kernel.loads), all(kernel.instructions), kernel.output);
    if (!kernel.reduction) return fields;
    const auto& [opcode, axes, findsIndex, isScaled] = *kernel.reduction;
    return fields.add(tuple(of(opcode), Json::listOf(axes), findsIndex, isScaled));
  }

  Json of(const prim::Convolution::Axis& axis) {
    return tuple(axis.stride, axis.dilation, of(axis.before));
  }

  static Json of(const Addressing& addressing) {
    return tuple(Json::listOf(addressing.walkedAxes), Json::listOf(addressing.indexedAxes),
                 addressing.checked);
  }

  Json ofLoop(const prim::Loop& loop, const LoopPlan& body) {
    Bindings inner;
    for (int at = 0; at < loop.sizes.size(); ++at)
      inner.bind(loop.body.graph->symbols[at], loop.sizes[at].substitute(outer_));
    PlanWriter writer(sizes_, inner);
    return tuple(loop.states, loop.histories, loop.hasTest, writer.of(body.plan),
                 writer.all(body.offsets), Json::listOf(body.slots));
  }

  // Nothing, for one that has no fields or that the GPU lacks.
  Json fieldsOf(const Routine& routine) {
    switch (routine.kind()) {
      case Kind::Scan: {
        const auto& [combiner, axis] = routine.as<prim::Scan>();
        return tuple(of(combiner), axis);
      }
      case Kind::Assemble:
        return tuple(routine.startsFromWhole, all(routine.places), all(routine.feeders));
      case Kind::MatMul:
        return tuple(routine.as<prim::MatMul>().codeBits, routine.as<prim::MatMul>().groupSize);
      case Kind::Convolution: {
        const auto& [axes, groups] = routine.as<prim::Convolution>();
        return tuple(all(axes), groups);
      }
      case Kind::Attention: {
        const auto& [scale, isCausal] = routine.as<prim::Attention>();
        return tuple(std::bit_cast<uint32_t>(static_cast<float>(scale)), isCausal);
      }
      case Kind::WindowGradient: {
        const auto& [isOfPool, axes, taps] = routine.as<prim::WindowGradient>();
        return tuple(isOfPool, all(axes), tuple(taps[0], taps[1]));
      }
      case Kind::Sort:
        return tuple(routine.as<prim::Sort>().descending, routine.as<prim::Sort>().givesIndices);
      case Kind::Gather:
        return of(routine.as<prim::Gather>().addressing);
      case Kind::Scatter: {
        const auto& [combiner, addressing] = routine.as<prim::Scatter>();
        return tuple(of(combiner), of(addressing));
      }
      case Kind::SortedSearch:
        return tuple(routine.as<prim::SortedSearch>().countsEquals);
      case Kind::Random:
        return tuple(static_cast<int>(routine.as<prim::Random>().distribution));
      case Kind::Loop:
        return ofLoop(routine.as<prim::Loop>(), *routine.loop);
      case Kind::Pack:
      case Kind::Check:
      case Kind::BinCount:
      case Kind::TruePositions:
      case Kind::Solver:
      case Kind::Decomposition:
      case Kind::Fft:
        LAZULI_ARGUMENTS(LAZULI_KIND_CASE)
        LAZULI_READINGS(LAZULI_KIND_CASE)
        LAZULI_ELEMENTWISE(LAZULI_KIND_CASE)
        LAZULI_SINKS(LAZULI_KIND_CASE) break;
    }
    return Json::list();
  }

  Json of(const Step& step) {
    Json fields = tuple(all(step.kernels));
    if (!step.routine)
      return fields.add(Json::null()).add(tuple(step.rowAxes, Json::listOf(step.locals)));
    const Routine& routine = *step.routine;
    Json outputs = tuple(routine.output);
    for (const BufferId id : routine.laterOutputs) outputs.add(id);
    return fields.add(tuple(nameOf(routine.kind()), of(routine.dtype), all(routine.shape),
                            all(routine.inputs), outputs, fieldsOf(routine)));
  }

  std::vector<Dim>& sizes_;
  // What a loop body's symbols stand for.
  Bindings outer_;
};

}  // namespace

std::string describePlan(const Plan& plan, std::vector<Dim>& sizes) {
  Json fields = PlanWriter(sizes, {}).of(plan);
  // Each size's value where the symbols are unrelated, which tells identities from coincidences.
  Bindings unrelated;
  Json probes = Json::list();
  for (size_t place = 0; place < sizes.size(); ++place) {
    const bool isSymbol = sizes[place].symbols()[0] == sizes[place];
    if (isSymbol) unrelated.bind(sizes[place], static_cast<int64_t>(97 + 6 * place));
    probes.add(Json::list().add(sizes[place].substitute(unrelated).value()).add(isSymbol));
  }
  return fields.set("sizes", probes).text();
}

void appendFacts(std::vector<double>& facts, const std::vector<Dim>& sizes,
                 const PlanInputs& inputs) {
  const auto add = [&](Dim size) {
    facts.push_back(size.isSymbolic() ? NAN : static_cast<double>(size.value()));
  };
  for (const Dim size : sizes) add(size.substitute(inputs.sizes));
  for (size_t index = 0; index < inputs.arguments.size(); ++index) {
    Node& node = *inputs.arguments[index];
    const Storage* storage = baseOf(node)->storage.get();
    const int64_t offset = storage == nullptr ? 0 : offsetOf(node).value();
    // A single number travels with a shader's other constants.
    std::array<uint32_t, 4> words{};
    const bool isStoredNumber =
        storage != nullptr && storage->isResident() && sizeOf(node.shape) == 1;
    if (isStoredNumber) {
      std::memcpy(words.data(), offsetBy(storage->data(), offset * bytesOf(node.dtype)),
                  bytesOf(node.dtype));
    } else if (node.kind == Kind::Constant ||
               (node.kind == Kind::Size &&
                !node.as<prim::Size>().size.substitute(inputs.sizes).isSymbolic())) {
      words = std::bit_cast<decltype(words)>(inputs.scalar(index));
    }
    add(storage == nullptr ? 0 : storage->id());
    add(storage == nullptr ? 0 : static_cast<int64_t>(storage->bytes()));
    add(offset * bytesOf(node.dtype));
    add(isStoredNumber || node.kind == Kind::Constant || node.kind == Kind::Size ? 1 : 0);
    for (const uint32_t word : words) add(word);
  }
  for (const Dim offset : inputs.offsets) add(offset);
}

}  // namespace lazuli
