#include "bindings/descriptions.h"

#include "bindings/handles.h"
#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"

namespace lazuli::bindings {
namespace {

enum Flag : uint8_t {
  kIsCheap = 1,
  kIsPending = 2,
  kHasBeneath = 4,
  kIsCache = 8,
  kIsNumber = 16,
  kIsView = 32,
  kIsKept = 64,
};

// In place of the length of an ancestry that is the row before's.
constexpr double kSameAncestry = -1;

std::vector<double> rows;

void write(double number) { rows.push_back(number); }

void writeDims(const Dims& dims) {
  for (const Dim size : dims) write(static_cast<double>(size.value()));
}

void writeType(const Node& node) {
  write(static_cast<double>(node.dtype));
  write(node.shape.size());
  writeDims(node.shape);
}

void writeDescription(Node& tensor, int flags) {
  const size_t lengthAt = rows.size();
  write(0);
  write(flags);
  writeType(*baseOf(tensor));
  if (tensor.kind == Kind::View) {
    writeType(tensor);
    writeDims(tensor.as<prim::View>().strides);
    write(static_cast<double>(offsetOf(tensor).value()));
  }
  if (const Node* panels = panelsOf(tensor)) writeType(*panels);
  rows[lengthAt] = static_cast<double>(rows.size() - lengthAt - 1);
}

void writeAncestry(const Ancestry* ancestry) {
  write(ancestry == nullptr ? 0 : 2 * static_cast<double>(ancestry->spans.size()));
  if (ancestry == nullptr) return;
  for (const auto& [first, last] : ancestry->spans) {
    write(static_cast<double>(first));
    write(static_cast<double>(last));
  }
}

class DescriptionReader {
 public:
  explicit DescriptionReader(Argument first) : next_(first) {}

  int64_t number() { return std::exchange(next_, next_.next()).integer(""); }

  Dims dims(int64_t count) {
    Dims sizes;
    while (sizes.size() < count) sizes.push_back(number());
    return sizes;
  }

  Value input(Argument storage) {
    const auto dtype = static_cast<DType>(number());
    const Shape shape = dims(number());
    return makeInput(dtype, shape,
                     Storage::withId(storage.integer(""), sizeOf(shape).value() * bytesOf(dtype)));
  }

  Value viewOf(const Value& base) {
    const auto dtype = static_cast<DType>(number());
    const Shape shape = dims(number());
    return makeView(base, {shape, dims(shape.size()), number()}, dtype);
  }

 private:
  Argument next_;
};

std::shared_ptr<Ancestry> ancestryFrom(const Integers& ends) {
  auto ancestry = std::make_shared<Ancestry>();
  for (int at = 0; at < ends.size(); at += 2)
    ancestry->spans.push_back(
        {static_cast<uint64_t>(ends[at]), static_cast<uint64_t>(ends[at + 1])});
  return ancestry;
}

}  // namespace

double introduce(Storage& storage) {
  return static_cast<double>(storage.introduce() ? -storage.id() : storage.id());
}

std::vector<double>& emptyRows() {
  rows.clear();
  return rows;
}

double returnRows() {
  Results()
      .add(static_cast<double>(reinterpret_cast<uintptr_t>(rows.data())))
      .add(static_cast<double>(rows.size()));
  return 0;
}

double returnTensors(std::span<const Value> tensors, const Node* beneath) {
  rows.clear();
  const Ancestry* previous = nullptr;
  for (const Value& tensor : tensors) {
    const Node& base = *baseOf(*tensor);
    const Node* panels = panelsOf(*tensor);
    const bool isCache = base.kind == Kind::Cache;
    const bool hasBeneath =
        beneath != nullptr && tensor->inputs.contains(const_cast<Node*>(beneath));
    write(handleAt(tensor.get()));
    write(introduce(*base.storage));
    write(static_cast<double>(base.storage->bytes()));
    write(panels == nullptr ? 0 : introduce(*panels->storage));
    write(panels == nullptr ? 0 : static_cast<double>(panels->storage->bytes()));
    const Ancestry* ancestry = base.ancestry.get();
    ancestry == std::exchange(previous, ancestry) ? write(kSameAncestry) : writeAncestry(ancestry);
    writeDescription(
        *tensor, (base.storage->isCheap() ? kIsCheap : 0) | (isCache ? kIsPending | kIsCache : 0) |
                     (hasBeneath ? kHasBeneath : 0) | (tensor->isNumber ? kIsNumber : 0) |
                     (tensor->kind == Kind::View ? kIsView : 0) |
                     (base.storage->isKept ? kIsKept : 0));
  }
  // Only now, when nothing can fail.
  for (const Value& tensor : tensors) hold(tensor);
  returnRows();
  return static_cast<double>(tensors.size());
}

double exposeTensors(std::span<const Value> tensors) {
  Results results;
  for (const Value& tensor : tensors) {
    results.add(static_cast<double>(hold(tensor)))
        .add(static_cast<double>(reinterpret_cast<uintptr_t>(baseOf(*tensor)->storage->data())));
  }
  return 0;
}

Value restoreTensor(Arguments a) {
  DescriptionReader reader(a[4]);
  const int64_t flags = reader.number();
  Value tensor = reader.input(a[0]);
  tensor->storage->isKept = (flags & kIsKept) != 0;
  if (!a[3].isMissing()) tensor->ancestry = ancestryFrom(a[3].integers(""));
  if ((flags & kIsCache) != 0 && !a[2].isMissing()) {
    Value cache = makeCache(a[2].value());
    cache->storage = tensor->storage;
    return cache;
  }
  if ((flags & kIsCache) != 0) {
    // What it was computed from is forgotten, and so may be anything.
    tensor->wasCache = true;
    tensor->ancestry = ancestryFrom({0, static_cast<int64_t>(tensor->serial)});
  }
  if ((flags & kIsView) != 0) tensor = reader.viewOf(tensor);
  if (!a[2].isMissing()) tensor = alias(a[2].value());
  if (!a[1].isMissing()) tensor = withPanels(tensor, reader.input(a[1]));
  tensor->isNumber = (flags & kIsNumber) != 0;
  return tensor;
}

void resetDescriptions() { rows = std::vector<double>(); }

}  // namespace lazuli::bindings
