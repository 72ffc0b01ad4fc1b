// A persistent pool, whose threads claim units of work from a shared counter. The caller works too.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <limits>
#include <vector>

namespace lazuli::cpu {

// In milliseconds.
double now();
inline constexpr double kNoDeadline = std::numeric_limits<double>::infinity();

class Work {
 public:
  // `thread` is 0 for the caller. This must not throw or allocate.
  virtual void run(int64_t unit, int thread) const = 0;

 protected:
  ~Work() = default;
};

class ThreadPool {
 public:
  // How a runtime that can fail a thread looks after it.
  struct Keeper {
    // Whether this worker can take units now. The others do them if not.
    bool (*isFit)() = [] { return true; };
    // Makes the call, and returns even if the call traps.
    void (*attempt)(void (*call)(void*), void* argument) = [](void (*call)(void*), void* argument) {
      call(argument);
    };
  };

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Before there are workers.
  void setKeeper(const Keeper& keeper) { keeper_ = keeper; }
  // Adds workers until there are `threads`, counting the caller.
  void grow(int threads);
  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  // Runs the units from `first` up to `last`, and at least one of them before it gives way to the
  // deadline. Returns the first that has not run. No thread is still working when it returns.
  int64_t run(const Work& work, int64_t first, int64_t last, double deadline = kNoDeadline);

 private:
  void serve(int thread);
  void takeUnits(int thread, double deadline);

  Keeper keeper_;
  // Not `std::thread`s, which bring the text of every system error into the download.
  std::vector<pthread_t> workers_;
  std::atomic<int> started_ = 0;
  const Work* work_ = nullptr;
  int64_t last_ = 0;
  alignas(64) std::atomic<int64_t> next_ = 0;
  alignas(64) std::atomic<uint32_t> generation_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
  std::atomic<bool> isOpen_ = false;
  std::atomic<bool> isStopping_ = false;
  alignas(64) std::atomic<uint32_t> working_ = 0;
};

// The one that runs plans.
ThreadPool& threadPool();

}  // namespace lazuli::cpu
