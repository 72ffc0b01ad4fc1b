#include "core/gpu/schedule.h"

#include <map>

#include "core/base/text.h"
#include "core/gpu/wgsl/lowering.h"

namespace lazuli {
namespace {

// Consecutive GPU steps, which go in one submit.
struct Segment {
  int firstStep;
  int endStep;
  Json uploads = Json::list();
  Json dispatches = Json::list();
  Json downloads = Json::list();
};

Json toJson(const wgsl::Dispatch& dispatch, int shader) {
  Json windows = Json::list();
  for (const auto& [buffer, offset, bytes, isWritten] : dispatch.windows)
    windows.add(Json::object()
                    .set("buffer", buffer)
                    .set("offset", offset)
                    .set("size", bytes)
                    .set("isWritten", isWritten));
  return Json::object()
      .set("shader", shader)
      .set("uniforms", Json::listOf(dispatch.uniforms))
      .set("windows", windows)
      .set("groups", Json::list().add(dispatch.groupsX).add(dispatch.groupsY));
}

class Scheduler {
 public:
  Scheduler(const Plan& plan, const PlanInputs& inputs, bool isTimed)
      : plan_(plan),
        inputs_(inputs),
        isTimed_(isTimed),
        storages_(plan_.buffers.size()),
        makers_(plan_.buffers.size(), -1),
        isUploaded_(plan_.buffers.size()) {
    for (const Buffer& buffer : plan_.buffers) {
      buffers_.push_back({sizeOf(inputs.sizes.apply(buffer.shape)).value() * bytesOf(buffer.dtype),
                          0, std::nullopt});
    }
    for (size_t index = 0; index < plan_.arguments.size(); ++index) {
      Node& node = *inputs.arguments[index];
      const BufferId id = plan_.arguments[index].buffer;
      Storage* storage = baseOf(node)->storage.get();
      if (storage == nullptr) {
        buffers_[id].scalar = static_cast<uint32_t>(inputs.scalar(index));
        continue;
      }
      storages_[id] = storage->id();
      buffers_[id] = {static_cast<int64_t>(storage->bytes()),
                      offsetOf(node).value() * bytesOf(node.dtype), std::nullopt};
      ++storage->gpuRequests;
    }
  }

  std::string write(const std::vector<StepPlace>& places, LastSchedule& last) {
    if (std::string key = keyFor(places); key != last.key)
      last = {std::move(key), writeFields(places)};
    return Json(last.fields).set("storages", Json::listOf(storages_)).text();
  }

 private:
  std::string keyFor(const std::vector<StepPlace>& places) const {
    const auto [bindingBytes, bindings, workgroups] = gpu.limits;
    std::string key = formatText("{} {} {} {} {} ", bindingBytes, bindings, workgroups,
                                 inputs_.sizes, inputs_.offsets);
    for (const StepPlace& place : places) key += !place.onGpu ? 'c' : isTimed_ ? 't' : 'g';
    for (const auto& [bytes, byteOffset, scalar] : buffers_)
      key += formatText(" {} {} {}", bytes, byteOffset, scalar.value_or(0));
    return key;
  }

  Json writeFields(const std::vector<StepPlace>& places) {
    for (int index = 0; index < std::ssize(places); ++index) {
      if (places[index].onGpu) {
        addGpuStep(index);
      } else {
        plan_.steps[index].forEachRead([&](const Access& read) { needOnHost(read.buffer); });
        plan_.steps[index].forEachWrite([&](BufferId id) { addIfLateResult(id); });
      }
    }
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
      if (plan_.buffers[id].role == Buffer::Role::Result) needOnHost(id);
    }
    Json sizes = Json::list();
    for (const wgsl::BufferInfo& buffer : buffers_) sizes.add(buffer.bytes);
    Json segments = Json::list();
    for (const auto& [firstStep, endStep, uploads, dispatches, downloads] : segments_)
      segments.add(Json::object()
                       .set("firstStep", firstStep)
                       .set("endStep", endStep)
                       .set("uploads", uploads)
                       .set("dispatches", dispatches)
                       .set("downloads", downloads));
    return Json::object()
        .set("sizes", sizes)
        .set("shaders", shaders_)
        .set("segments", segments)
        .set("lateResults", lateResults_);
  }

  void addIfLateResult(BufferId id) {
    const Buffer& buffer = plan_.buffers[id];
    if (!segments_.empty() && buffer.role == Buffer::Role::Result && isFloat(buffer.dtype))
      lateResults_.add(Json::object().set("buffer", id).set("dtype", infoOf(buffer.dtype).name));
  }

  void needOnHost(BufferId id) {
    if (id == kNoBuffer || makers_[id] < 0) return;
    segments_[std::exchange(makers_[id], -1)].downloads.add(id);
  }

  void addGpuStep(int index) {
    if (isTimed_ || segments_.empty() || segments_.back().endStep != index)
      segments_.push_back({index, index});
    Segment& segment = segments_.back();
    ++segment.endStep;
    Step step = plan_.steps[index].substitute(inputs_.sizes);
    for (Access* access : step.accesses()) *access = inputs_.resolve(*access);
    step.forEachWrite([&](BufferId id) {
      makers_[id] = static_cast<int>(segments_.size()) - 1;
      isUploaded_[id] = true;
    });
    for (const wgsl::Dispatch& dispatch :
         wgsl::Lowering(gpu.limits, buffers_).lower(step, plan_.buffers)) {
      for (const wgsl::Window& window : dispatch.windows) {
        const BufferId id = window.buffer;
        if (id >= std::ssize(isUploaded_) || isUploaded_[id]) continue;
        isUploaded_[id] = true;
        segment.uploads.add(
            Json::object().set("buffer", id).set("offset", buffers_[id].byteOffset));
      }
      const auto [known, isNew] =
          shaderNumbers_.try_emplace(dispatch.shader, static_cast<int>(shaderNumbers_.size()));
      if (isNew) shaders_.add(dispatch.shader);
      segment.dispatches.add(toJson(dispatch, known->second));
    }
  }

  const Plan& plan_;
  const PlanInputs& inputs_;
  bool isTimed_;
  std::vector<wgsl::BufferInfo> buffers_;
  std::vector<StorageId> storages_;
  // The segment that writes each buffer, until that has been told to download it.
  std::vector<int> makers_;
  std::vector<bool> isUploaded_;
  std::vector<Segment> segments_;
  std::map<std::string, int> shaderNumbers_;
  Json shaders_ = Json::list();
  Json lateResults_ = Json::list();
};

}  // namespace

std::string scheduleForGpu(const Plan& plan, const PlanInputs& inputs, DeviceChoice choice,
                           bool isTimed, std::vector<StepPlace>& places, LastSchedule& last) {
  Scheduler scheduler(plan, inputs, isTimed);
  places = placeSteps(plan, inputs.sizes, inputs.arguments, choice);
  return scheduler.write(places, last);
}

}  // namespace lazuli
