// What a result was computed from, remembered without keeping any of it alive.
//
// The results of a skeleton have no graph beneath them, so a gradient would stop there and lack
// their share. With an ancestry it can refuse instead.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

class Ancestry {
 public:
  // Of nodes' serial numbers, both inclusive.
  struct Span {
    uint64_t first;
    uint64_t last;
  };

  // The nodes through which a gradient of `values` would pass, and all that is in `more`.
  static std::shared_ptr<Ancestry> of(std::span<const Value> values,
                                      const Ancestry* more = nullptr);
  static std::shared_ptr<Ancestry> only(Node& node);

  // Never wrongly false. Of a long history only the two ends are kept exactly, so it is true of any
  // node that was made in between and may be some other result's ancestor.
  bool includes(const Node& node) const;
  void inherit(const Ancestry* parent);

  // Ascending and apart.
  std::vector<Span> spans;
};

}  // namespace lazuli
