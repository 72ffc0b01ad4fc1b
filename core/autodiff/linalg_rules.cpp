#include "core/autodiff/linalg_rules.h"

namespace lazuli::autodiff {

Value linalgGradient(const Value&, const Value&, int) { return {}; }
Value fftGradient(const Value&, const Value&) { return {}; }

}  // namespace lazuli::autodiff
