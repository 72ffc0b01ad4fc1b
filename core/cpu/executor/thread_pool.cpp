#include "core/cpu/executor/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <new>

#ifdef __EMSCRIPTEN__
#include <emscripten/emscripten.h>
#include <emscripten/threading.h>
#endif

#include "core/base/heap.h"

namespace lazuli::cpu {
namespace {

// About 100 microseconds, which is what waking a sleeping thread can cost. Steps follow each other
// sooner than that.
constexpr int kSpins = 200'000;

bool changesSoon(const std::atomic<uint32_t>& word, uint32_t seen) {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (word.load() != seen) return true;
  }
  return false;
}

bool isLate(double deadline) { return deadline != kNoDeadline && now() >= deadline; }

#ifdef __EMSCRIPTEN__
// A browser's main thread may not block, and there Emscripten spins instead.
void sleepWhile(std::atomic<uint32_t>& word, uint32_t seen) {
  while (word.load() == seen) emscripten_futex_wait(&word, seen, kNoDeadline);
}
void wakeAll(std::atomic<uint32_t>& word) {
  emscripten_futex_wake(&word, std::numeric_limits<int>::max());
}
#else
void sleepWhile(std::atomic<uint32_t>& word, uint32_t seen) { word.wait(seen); }
void wakeAll(std::atomic<uint32_t>& word) { word.notify_all(); }
#endif

}  // namespace

double now() {
#ifdef __EMSCRIPTEN__
  return emscripten_get_now();
#else
  const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(elapsed).count();
#endif
}

ThreadPool::~ThreadPool() {
  isStopping_ = true;
  ++generation_;
  wakeAll(generation_);
  for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
}

void ThreadPool::grow(int threads) {
  const auto start = [](void* self) -> void* {
    ThreadPool& pool = *static_cast<ThreadPool*>(self);
    pool.serve(++pool.started_);
    return nullptr;
  };
  workers_.reserve(threads);
  while (this->threads() < threads) {
    pthread_t worker{};
    if (pthread_create(&worker, nullptr, start, this) != 0) throw std::bad_alloc();
    workers_.push_back(worker);
  }
}

void ThreadPool::takeUnits(int thread, double deadline) {
  auto take = [&] {
    while (isOpen_) {
      const int64_t unit = next_++;
      if (unit >= last_) break;
      work_->run(unit, thread);
      if (isLate(deadline)) break;
    }
  };
  keeper_.attempt([](void* function) { (*static_cast<decltype(take)*>(function))(); }, &take);
}

void ThreadPool::serve(int thread) {
  for (uint32_t seen = generation_; !isStopping_; seen = generation_) {
    // Announcing itself before it looks means that the caller either waits for this thread, or has
    // closed the work before this thread reads it.
    ++working_;
    if (isOpen_ && keeper_.isFit()) takeUnits(thread, kNoDeadline);
    if (--working_ == 0) wakeAll(working_);
    if (changesSoon(generation_, seen)) continue;
    ++sleepers_;
    sleepWhile(generation_, seen);
    --sleepers_;
  }
}

int64_t ThreadPool::run(const Work& work, int64_t first, int64_t last, double deadline) {
  const Heap::Hold hold(engineHeap);
  const bool isShared = !workers_.empty() && last - first > 1;
  if (!isShared) {
    while (first < last) {
      work.run(first++, 0);
      if (isLate(deadline)) break;
    }
    return first;
  }
  work_ = &work;
  last_ = last;
  next_ = first;
  isOpen_ = true;
  ++generation_;
  if (sleepers_ > 0) wakeAll(generation_);
  takeUnits(0, deadline);
  isOpen_ = false;
  for (uint32_t busy = working_; busy != 0; busy = working_) {
    if (!changesSoon(working_, busy)) sleepWhile(working_, busy);
  }
  return std::min(next_.load(), last);
}

ThreadPool& threadPool() {
  static ThreadPool pool;
  return pool;
}

}  // namespace lazuli::cpu
