// A job that takes each item of a batch through the same stages, in a work area of its own.
//
// Small items go through all their stages in one unit, in a thread's scratch. For large ones each
// stage is a phase, so that threads share an item and an asynchronous run can pause within it.
#pragma once

#include "core/cpu/job.h"

namespace lazuli::cpu {

class StagedJob : public Job {
 public:
  int64_t begin(int64_t phase, const Memory& memory) const final;
  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const final;

 protected:
  static constexpr int64_t kEveryPiece = -1;

  // The stages from `first` up to `last`, for one item.
  struct Stretch {
    int64_t first;
    int64_t last;
    int64_t piece;
    int64_t item;
    std::byte* area;
    std::byte* scratch;
  };

  struct Needs {
    int64_t items;
    int64_t stages;
    // The first stages, which run once for all items, and write to the start of the workspace.
    int64_t sharedStages;
    int64_t sharedBytes;
    int64_t areaBytes;
    int64_t scratchBytes;
    double itemCost;
  };

  void arrange(const Needs& needs);

  // The pieces of a stage may run at once.
  virtual int64_t piecesOf(int64_t stage) const = 0;
  virtual void runStages(const Stretch& stretch, const Memory& memory) const = 0;

 private:
  Needs needs_{};
  // The items of a unit if they are small, and otherwise those that are in progress together.
  Pieces groups_;
  bool isSmall_ = false;
};

}  // namespace lazuli::cpu
