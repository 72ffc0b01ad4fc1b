// The one exception type that the core throws for a user's mistake or a limit.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/text.h"

namespace lazuli {

#define LAZULI_ERROR_CODES(X) \
  X(InvalidViewShape)         \
  X(NonContiguousView)        \
  X(AxesOutOfBounds)          \
  X(NotEnoughAxes)            \
  X(SliceOutOfBounds)         \
  X(IndexOutOfBounds)         \
  X(CannotBroadcast)          \
  X(CannotMatMul)             \
  X(EmptyReduction)           \
  X(DivisionByZero)           \
  X(SingularMatrix)           \
  X(InvalidSpec)              \
  X(IncorrectSlotAmount)      \
  X(SlotMismatch)             \
  X(UnsupportedDType)         \
  X(InvalidArgument)          \
  X(LimitExceeded)            \
  X(OutOfMemory)              \
  X(ThreadFailed)

enum class ErrorCode : uint8_t {
#define LAZULI_ENUMERATOR(name) name,
  LAZULI_ERROR_CODES(LAZULI_ENUMERATOR)
#undef LAZULI_ENUMERATOR
};

inline const char* nameOf(ErrorCode code) {
#define LAZULI_NAME(name) #name,
  static constexpr const char* kNames[] = {LAZULI_ERROR_CODES(LAZULI_NAME)};
#undef LAZULI_NAME
  return kNames[static_cast<int>(code)];
}

// The message leaves out the operation's name: the caller that the user invoked adds it, so a
// composite operation never reports the name of one of its parts.
class OpError : public std::exception {
 public:
  OpError(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}
  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorCode code_;
  std::string message_;
};

[[noreturn, gnu::noinline]] inline void failWithParts(ErrorCode code, const char* pattern,
                                                      std::initializer_list<TextPart> parts) {
  throw OpError(code, fillPattern(pattern, parts));
}

template <typename... Parts>
[[noreturn, gnu::noinline]] void fail(ErrorCode code, const char* pattern, const Parts&... parts) {
  failWithParts(code, pattern, {TextPart::of(parts)...});
}

}  // namespace lazuli
