#include "core/graph/box.h"

#include <cstdlib>

namespace lazuli {

bool isBox(const Layout& layout, const Shape& base, bool knowsOffset, Axes& along) {
  if (anySymbolic(base) || anySymbolic(layout.shape) || anySymbolic(layout.strides) ||
      layout.offset.isSymbolic() || layout.shape.contains(0))
    return false;
  along.clear();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const int64_t steps = layout.shape[axis].value() - 1;
    const int64_t stride = layout.strides[axis].value();
    int at = kNoBaseAxis;
    if (steps != 0 && stride != 0) {
      int64_t unit = 1;
      for (at = base.size() - 1; at > 0 && unit * base[at].value() <= std::abs(stride); --at)
        unit *= base[at].value();
      if (at < 0 || along.contains(at) || stride % unit != 0) return false;
      const int64_t size = base[at].value();
      const int64_t span = steps * (stride / unit);
      const int64_t last =
          knowsOffset ? layout.offset.value() / unit % size + span : std::abs(span);
      if (last < 0 || last >= size) return false;
    }
    along.push_back(at);
  }
  return true;
}

}  // namespace lazuli
