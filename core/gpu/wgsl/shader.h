// Writes one dispatch: its shader, and the uniforms and bindings that the text refers to. Sizes and
// strides are uniforms, so that one pipeline serves them all.
#pragma once

#include <string>
#include <vector>

#include "core/gpu/wgsl/pass.h"

namespace lazuli::wgsl {

inline constexpr int kThreads = 256;

// The part of a buffer that a binding shows, in bytes.
struct Window {
  BufferId buffer;
  int64_t offset;
  int64_t bytes;
  bool isWritten;
};

struct Dispatch {
  std::string shader;
  std::vector<int32_t> uniforms;  // binding 0. Binding 1 is the run's doubts
  std::vector<Window> windows;    // the bindings after those
  int64_t groupsX = 0;
  int64_t groupsY = 0;
};

// What a run knows of each buffer.
struct BufferInfo {
  int64_t bytes = 0;
  // An argument that is a view: where its first element is in the storage that is uploaded.
  int64_t byteOffset = 0;
  // A constant or a size, which travels in the uniforms.
  std::optional<uint32_t> scalar;
};

// How the reduced positions of a box are shared out. Part p writes p elements further on.
struct Parts {
  int64_t count = 1;
  int64_t length = 0;
};

class Shader {
 public:
  Shader(const Pass& pass, Box box, Parts parts, const std::vector<BufferInfo>& buffers)
      : pass(pass), box(std::move(box)), parts(parts), buffers_(buffers) {
    uniform(0);  // a zero that the compiler cannot see
  }

  // An i32 expression with this value.
  std::string uniform(int64_t value);
  int64_t count(int firstAxis, int lastAxis) const;

  // Declares the coordinates c<firstAxis> and on, from their row-major position.
  std::string coordinates(const std::string& position, int firstAxis, int lastAxis);
  // These use the coordinates of every axis on which an access moves.
  std::string load(const Access& access);
  // Whether the access can be read four elements at a time along `axis`; and that, as a vec4f.
  bool loadsVectors(const Access& access, int axis) const;
  std::string loadVector(const Access& access);
  // Runs the epilogue on `value`, and stores the pass's outputs. It uses `part`.
  std::string finish(const std::string& value, const std::string& position);

  // `body` sees `group`, `part` and `thread`.
  Dispatch build(const std::string& declarations, const std::string& body, int64_t groups,
                 const Limits& limits);

  const Pass& pass;
  const Box box;
  const Parts parts;

 private:
  struct Bound {
    std::string name;
    std::string index;
  };

  std::string indexOf(const Access& access, int64_t origin);
  Bound bind(const Access& access, const char* element, bool isWritten);
  std::string store(const Access& access, const std::string& value);

  const std::vector<BufferInfo>& buffers_;
  Dispatch dispatch_;
  std::string bindings_;
};

// For a pass's first and largest box, given the most parts that its output has room for.
Parts partsOfReduction(const Pass& pass, const Integers& boxSize, int64_t mostParts);
Parts partsOfProduct(const Pass& pass, const Integers& boxSize, int64_t mostParts);

// An elementwise pass is a reduction of nothing.
Dispatch writeReduction(Shader shader, const Limits& limits);
Dispatch writeProduct(Shader shader, const Limits& limits);

inline int64_t productOf(const Integers& sizes, int first, int last) {
  int64_t product = 1;
  for (int axis = first; axis < last; ++axis) product *= sizes[axis];
  return product;
}

}  // namespace lazuli::wgsl
