// What a result was computed from, remembered without keeping any of it alive.
//
// The results of a skeleton have no graph beneath them, so a gradient would stop there and lack
// their share. With an ancestry it can refuse instead.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

class Ancestry {
 public:
  // The nodes through which a gradient of `values` would pass, and all that is in `more`.
  static std::shared_ptr<Ancestry> of(std::span<const Value> values,
                                      std::shared_ptr<Ancestry> more = nullptr);
  static std::shared_ptr<Ancestry> only(const Node& node);

  // Never wrongly false. Of a very long history only the two ends are kept exactly, so it is true
  // of any node that was made in between.
  bool includes(const Node& node);

 private:
  // Of nodes' serial numbers, both inclusive.
  struct Span {
    uint64_t first;
    uint64_t last;
  };

  void inherit(std::shared_ptr<Ancestry> parent);
  // Takes in the parents' spans, in order, and lets go of the parents.
  void flatten();

  std::vector<Span> spans_;
  std::vector<std::shared_ptr<Ancestry>> parents_;
  int generations_ = 0;
  bool isFlat_ = false;
  uint64_t visit_ = 0;
};

}  // namespace lazuli
