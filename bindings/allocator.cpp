#include "bindings/allocator.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#include "core/base/block.h"
#include "core/base/heap.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's name for the end of the stack.
extern "C" std::byte __heap_base;
// NOLINTEND(bugprone-reserved-identifier)
extern "C" void emscripten_notify_memory_growth(size_t memory);

namespace lazuli::bindings {
namespace {

constexpr size_t kPageBytes = 65536;
// One short of 4 GiB, so that the heap's end has an address.
constexpr size_t kMostPages = 65535;
constexpr size_t kRefused = SIZE_MAX;

std::byte* pageAddress(size_t page) { return reinterpret_cast<std::byte*>(page * kPageBytes); }
size_t pageAt(const std::byte* address) {
  return reinterpret_cast<uintptr_t>(address) / kPageBytes;
}

// Growing is slow, so it takes a fifth more, up to 96 MiB, if the runtime agrees.
std::byte* growMemory(std::byte* end, size_t bytes) {
  const size_t needed = (bytes + kPageBytes - 1) / kPageBytes;
  const size_t lastPage = pageAt(engineHeap.limit());
  const size_t ample = std::min({pageAt(end) / 5, size_t{1536}, lastPage - pageAt(end)});
  for (const size_t pages : {std::max(needed, ample), needed}) {
    const size_t before = __builtin_wasm_memory_grow(0, pages);
    if (before == kRefused) continue;
    emscripten_notify_memory_growth(0);
    return pageAddress(std::min(before + pages, lastPage));
  }
  return end;
}

// The runtime allocates before any code of ours can run.
Heap& openHeap() {
  if (!engineHeap.isOpen()) {
    engineHeap.open(&__heap_base, pageAddress(__builtin_wasm_memory_size(0)),
                    {growMemory, Block::move});
  }
  return engineHeap;
}

// Small allocations of each size are kept for reuse. A sweep of idle values frees hundreds
// at once, and with threads each trip to the heap takes a lock.
constexpr size_t kSpareSizes = 64;
constexpr uint16_t kSparesOfEachSize = 512;

struct Spare {
  Spare* next;
};

thread_local Spare* spares[kSpareSizes];
thread_local uint16_t spareCounts[kSpareSizes];

// Requests of one size here get chunks of one size from the heap.
size_t spareSizeFor(size_t bytes) {
  return bytes / Heap::kGrain + (bytes % Heap::kGrain > Heap::kGrain / 2 ? 1 : 0);
}

[[gnu::always_inline]] inline Spare* takeSpare(size_t size) {
  --spareCounts[size];
  return std::exchange(spares[size], spares[size]->next);
}

[[gnu::always_inline]] inline void* newObject(size_t bytes) {
  if (const size_t size = spareSizeFor(bytes); size < kSpareSizes && spares[size] != nullptr) {
    Spare* const spare = takeSpare(size);
    if (engineHeap.suitsNewObject(spare)) return spare;
    engineHeap.free(spare);
  }
  if (void* memory = openHeap().allocateObject(bytes)) return memory;
  for (;;) {
    freeSpares();
    if (void* memory = engineHeap.allocateObject(bytes)) return memory;
    const std::new_handler makeRoom = std::get_new_handler();
    if (makeRoom == nullptr) throw std::bad_alloc();
    makeRoom();
  }
}

[[gnu::always_inline]] inline void deleteObject(void* memory, size_t bytes) noexcept {
  const size_t size = spareSizeFor(bytes);
  if (memory == nullptr || size >= kSpareSizes || spareCounts[size] == kSparesOfEachSize)
    return engineHeap.free(memory);
  spares[size] = new (memory) Spare{spares[size]};
  ++spareCounts[size];
}

}  // namespace

void setHeapLimit(int64_t bytes) {
  openHeap().setLimit(pageAddress(std::min<size_t>(bytes / kPageBytes, kMostPages)));
}

void freeSpares() {
  for (size_t size = 0; size < kSpareSizes; ++size) {
    while (spares[size] != nullptr) engineHeap.free(takeSpare(size));
  }
}

// Some releases of WebKit (its bug 303387) tell only the thread that grew a shared memory, and trap
// when another copies or fills past the old size. Growing it from that thread too is the one cure.
bool catchUpWithGrowth() {
  return __builtin_wasm_memory_size(0) >= pageAt(engineHeap.end()) ||
         __builtin_wasm_memory_grow(0, 1) != kRefused;
}

extern "C" {

void* malloc(size_t bytes) { return openHeap().allocateObject(bytes); }
void free(void* memory) { engineHeap.free(memory); }

void* calloc(size_t count, size_t size) {
  size_t bytes = 0;
  void* const memory =
      __builtin_mul_overflow(count, size, &bytes) ? nullptr : openHeap().allocateObject(bytes);
  return memory == nullptr ? nullptr : std::memset(memory, 0, bytes);
}

void* realloc(void* old, size_t bytes) {
  void* const memory = openHeap().allocateObject(bytes);
  if (memory == nullptr || old == nullptr) return memory;
  std::memcpy(memory, old, std::min(bytes, Heap::capacityOf(old)));
  engineHeap.free(old);
  return memory;
}

void* aligned_alloc(size_t alignment, size_t bytes) {
  return openHeap().allocateObject(bytes, alignment);
}

int posix_memalign(void** memory, size_t alignment, size_t bytes) {
  *memory = openHeap().allocateObject(bytes, alignment);
  return *memory == nullptr ? ENOMEM : 0;
}

[[gnu::alias("malloc")]] void* emscripten_builtin_malloc(size_t bytes);
[[gnu::alias("free")]] void emscripten_builtin_free(void* memory);
[[gnu::alias("aligned_alloc")]] void* emscripten_builtin_memalign(size_t alignment, size_t bytes);
}

}  // namespace lazuli::bindings

[[gnu::noinline]] void* operator new(size_t bytes) { return lazuli::bindings::newObject(bytes); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { lazuli::engineHeap.free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t bytes) noexcept {
  lazuli::bindings::deleteObject(memory, bytes);
}
