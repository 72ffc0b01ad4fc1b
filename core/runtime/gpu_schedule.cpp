#include "core/runtime/gpu_schedule.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/wgsl/lowering.h"

namespace lazuli {
namespace {

// Consecutive GPU steps, which go in one submit. The fields are the insides of JSON arrays.
struct Segment {
  int firstStep;
  int endStep;
  std::string uploads;
  std::string dispatches;
  std::string downloads;
};

void addItem(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ",").append(item);
}

std::string toJson(const wgsl::Dispatch& dispatch, size_t shader) {
  std::string uniforms;
  std::string windows;
  for (const int32_t value : dispatch.uniforms) addItem(uniforms, toString(value));
  for (const auto& [buffer, offset, bytes, isWritten] : dispatch.windows) {
    addItem(windows, formatText(R"({"buffer":{},"offset":{},"size":{},"isWritten":{}})", buffer,
                                offset, bytes, isWritten ? "true" : "false"));
  }
  return formatText(R"({"shader":{},"uniforms":[{}],"windows":[{}],"groups":[{},{}]})", shader,
                    uniforms, windows, dispatch.groupsX, dispatch.groupsY);
}

class Scheduler {
 public:
  explicit Scheduler(const Run& run)
      : run_(run),
        plan_(run.plan()),
        storages_(plan_.buffers.size()),
        makers_(plan_.buffers.size(), -1),
        isUploaded_(plan_.buffers.size()) {
    for (const Buffer& buffer : plan_.buffers) {
      buffers_.push_back(
          {sizeOf(run.bindings().apply(buffer.shape)).value() * bytesOf(buffer.dtype), 0,
           std::nullopt});
    }
    for (size_t index = 0; index < plan_.arguments.size(); ++index) {
      Node& node = *run.arguments()[index];
      const BufferId id = plan_.arguments[index].buffer;
      Storage* storage = baseOf(node)->storage.get();
      if (storage == nullptr) {
        buffers_[id].scalar = static_cast<uint32_t>(run.scalar(index));
        continue;
      }
      storages_[id] = storage->id();
      buffers_[id] = {static_cast<int64_t>(storage->bytes()),
                      offsetOf(node).value() * bytesOf(node.dtype), std::nullopt};
      ++storage->gpuRequests;
    }
  }

  std::string write(const std::vector<StepPlace>& places) {
    std::string storages;
    for (const StorageId id : storages_) addItem(storages, toString(id));
    CompiledPlan& compiled = run_.compiled();
    if (std::string key = keyFor(places); key != compiled.gpuScheduleKey) {
      compiled.gpuSchedule = writeFields(places);
      compiled.gpuScheduleKey = std::move(key);
    }
    return formatText(R"({"storages":[{}],{}})", storages, compiled.gpuSchedule);
  }

 private:
  std::string keyFor(const std::vector<StepPlace>& places) const {
    const auto [bindingBytes, bindings, workgroups] = gpu.limits;
    std::string key =
        formatText("{} {} {} {} ", bindingBytes, bindings, workgroups, run_.bindings());
    for (const StepPlace& place : places) key += place.onGpu ? 'g' : 'c';
    for (const auto& [bytes, byteOffset, scalar] : buffers_)
      key += formatText(" {} {} {}", bytes, byteOffset, scalar.value_or(0));
    return key;
  }

  std::string writeFields(const std::vector<StepPlace>& places) {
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
    std::string sizes;
    std::string segments;
    for (const wgsl::BufferInfo& buffer : buffers_) addItem(sizes, toString(buffer.bytes));
    for (const auto& [firstStep, endStep, uploads, dispatches, downloads] : segments_) {
      addItem(
          segments,
          formatText(
              R"({"firstStep":{},"endStep":{},"uploads":[{}],"dispatches":[{}],"downloads":[{}]})",
              firstStep, endStep, uploads, dispatches, downloads));
    }
    return formatText(R"("sizes":[{}],"shaders":[{}],"segments":[{}],"lateResults":[{}])", sizes,
                      shaders_, segments, lateResults_);
  }

  void addIfLateResult(BufferId id) {
    const Buffer& buffer = plan_.buffers[id];
    if (!segments_.empty() && buffer.role == Buffer::Role::Result && isFloat(buffer.dtype))
      addItem(lateResults_, formatText(R"({"buffer":{},"dtype":"{}"})", id, buffer.dtype));
  }

  void needOnHost(BufferId id) {
    if (id == kNoBuffer || makers_[id] < 0) return;
    addItem(segments_[std::exchange(makers_[id], -1)].downloads, toString(id));
  }

  void addGpuStep(int index) {
    if (segments_.empty() || segments_.back().endStep != index)
      segments_.push_back({index, index, {}, {}, {}});
    Segment& segment = segments_.back();
    ++segment.endStep;
    const Step step = plan_.steps[index].substitute(run_.bindings());
    step.forEachWrite([&](BufferId id) {
      makers_[id] = static_cast<int>(segments_.size()) - 1;
      isUploaded_[id] = true;
    });
    for (wgsl::Dispatch& dispatch :
         wgsl::Lowering(gpu.limits, buffers_).lower(step, plan_.buffers)) {
      for (const wgsl::Window& window : dispatch.windows) {
        const BufferId id = window.buffer;
        if (id >= std::ssize(isUploaded_) || isUploaded_[id]) continue;
        isUploaded_[id] = true;
        addItem(segment.uploads,
                formatText(R"({"buffer":{},"offset":{}})", id, buffers_[id].byteOffset));
      }
      // A shader has no quotes or backslashes, and no comment that needs a line to end.
      std::ranges::replace(dispatch.shader, '\n', ' ');
      const auto [known, isNew] =
          shaderNumbers_.try_emplace(dispatch.shader, static_cast<int>(shaderNumbers_.size()));
      if (isNew) addItem(shaders_, '"' + dispatch.shader + '"');
      addItem(segment.dispatches, toJson(dispatch, known->second));
    }
  }

  const Run& run_;
  const Plan& plan_;
  std::vector<wgsl::BufferInfo> buffers_;
  std::vector<StorageId> storages_;
  // The segment that writes each buffer, until that has been told to download it.
  std::vector<int> makers_;
  std::vector<bool> isUploaded_;
  std::vector<Segment> segments_;
  std::map<std::string, int> shaderNumbers_;
  std::string shaders_;
  std::string lateResults_;
};

}  // namespace

std::string scheduleForGpu(const Run& run, DeviceChoice choice) {
  const std::vector<StepPlace> places =
      placeSteps(run.plan(), run.bindings(), run.arguments(), choice);
  return Scheduler(run).write(places);
}

}  // namespace lazuli
