// Keeps a few small allocations of each size for reuse. Building or running a small graph makes
// dozens, and with threads each trip to malloc takes a lock.
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

constexpr size_t kGrain = 16;
constexpr size_t kSizes = 64;
constexpr uint8_t kKeptOfEachSize = 32;

struct Spare {
  Spare* next;
};

thread_local Spare* spares[kSizes];
thread_local uint8_t spareCounts[kSizes];

// A spare in the middle of free memory can be all that keeps a large block from fitting.
void freeSpares() {
  for (size_t size = 0; size < kSizes; ++size) {
    for (; spareCounts[size] > 0; --spareCounts[size])
      std::free(std::exchange(spares[size], spares[size]->next));
  }
}

}  // namespace

// Everything comes from malloc, so a delete that is not told the size can simply free it.
[[gnu::noinline]] void* operator new(size_t bytes) {
  if (const size_t size = bytes / kGrain; size < kSizes) {
    if (Spare* spare = spares[size]) {
      spares[size] = spare->next;
      --spareCounts[size];
      return spare;
    }
    bytes = (size + 1) * kGrain;
  }
  if (void* memory = std::malloc(bytes)) return memory;
  for (;;) {
    freeSpares();
    if (void* memory = std::malloc(bytes)) return memory;
    const std::new_handler makeRoom = std::get_new_handler();
    if (makeRoom == nullptr) throw std::bad_alloc();
    makeRoom();
  }
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }

[[gnu::noinline]] void operator delete(void* memory, size_t bytes) noexcept {
  const size_t size = bytes / kGrain;
  if (memory == nullptr || size >= kSizes || spareCounts[size] == kKeptOfEachSize)
    return std::free(memory);
  spares[size] = new (memory) Spare{spares[size]};
  ++spareCounts[size];
}
