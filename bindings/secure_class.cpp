// The protocols of `core/secure/`, and their lowering. `js/secure/` has checked the types and the
// placements.
#include "bindings/embind.h"
#include "core/base/json.h"
#include "core/secure/circuits.h"
#include "core/secure/lowering.h"

namespace lazuli::bindings {
namespace {

using namespace secure;

struct ProtocolCall {
  const Value& value() const { return x[0]; }
  int first() const { return numbers[0]; }
  int second() const { return numbers[1]; }
  const Algebra& algebra() const { return algebraOf(value().dtype()); }

  Trio trio;
  Axes numbers;
  Shared x;
  Shared y;
  Shared z;
};

struct Protocol {
  std::string_view name;
  Values (*build)(const ProtocolCall& c);
};

Values alone(const Value& value) { return Values(1, value); }

#define PROTOCOL(name, ...) {name, [](const ProtocolCall& c) -> Values { return __VA_ARGS__; }}

// clang-format off
constexpr Protocol kProtocols[] = {
    PROTOCOL("input", alone(makePartyInput(c.first(), c.second(), c.value()))),
    PROTOCOL("check", alone(makeCheck(c.value(), c.y[0], c.first(), c.second(), c.numbers[2]))),
    PROTOCOL("send", alone(send(c.value(), c.first(), c.second()))),
    PROTOCOL("output", alone(makeOutput(c.value(), c.first(), c.second()))),
    PROTOCOL("verdict", alone(makeVerdict(c.value(), c.first()))),
    PROTOCOL("link", alone(makeLink(c.value(), c.first()))),
    PROTOCOL("connect", (secure::connect(c.value(), c.y[0]), Values())),
    PROTOCOL("draw", drawMask(c.value(), c.trio.parties)),
    PROTOCOL("known", known(c.value())),
    PROTOCOL("sharePair", sharePair(c.value(), c.first(), c.trio.parties)),
    PROTOCOL("revealPair", alone(revealPair(c.x, c.trio.parties, c.first()))),
    PROTOCOL("share", c.trio.share(c.value(), c.first(), c.algebra())),
    PROTOCOL("reveal", alone(c.trio.reveal(c.x, c.first()))),
    PROTOCOL("add", each(c.algebra().add, c.x, c.y)),
    PROTOCOL("sub", each(c.algebra().sub, c.x, c.y)),
    PROTOCOL("mulShares", each(c.algebra().mul, c.x, c.y)),
    PROTOCOL("andShares", each(Opcode::And, c.x, c.y)),
    PROTOCOL("xorShares", each(Opcode::Xor, c.x, c.y)),
    PROTOCOL("shiftShares", each(Opcode::ShiftRight, c.x, c.y)),
    PROTOCOL("castShares", castEach(c.x, c.y[0].dtype())),
    PROTOCOL("parity", parity(c.x)),
    PROTOCOL("and", c.trio.multiply(c.x, c.y, kBits)),
    PROTOCOL("mul", c.trio.product(c.x, c.y, c.first())),
    PROTOCOL("matmul", c.trio.product(c.x, c.y, c.first(), true)),
    PROTOCOL("truncate", c.trio.truncate(c.x, c.first())),
    PROTOCOL("isNegative", isNegative(c.trio, c.x)),
    PROTOCOL("isZero", isZero(c.trio, c.x)),
    PROTOCOL("choose", choose(c.trio, c.x, c.y, c.z)),
    PROTOCOL("toRing", toRing(c.trio, c.x, c.y[0].dtype())),
    PROTOCOL("decompose", decompose(c.trio, c.x, c.first())),
    PROTOCOL("leadingOne", leadingOne(c.trio, c.x)),
};
// clang-format on

Axes smallIntegers(Argument list) {
  Axes numbers;
  for (const int64_t number : list.integers("")) numbers.push_back(static_cast<int>(number));
  return numbers;
}

int promiseOrNone(const Value& value) { return value ? static_cast<int>(handleFor(value)) : -1; }

struct FieldLister final : FieldVisitor {
  FieldLister() { skipsLineage = true; }
  void visit(Dim& field) override { fields.add(field.value()); }

  Json fields = Json::list();
};

// `js/secure/language/native.ts` reads these by position.
Json rowFor(const LoweredNode& entry) {
  static constexpr const char* kRoles[] = {"input", "draw",   "mask",    "message",
                                           "check", "output", "verdict", "link"};
  Node& node = *entry.node;
  std::string_view name = nameOf(node.kind);
  FieldLister lister;
  Json labels = Json::list();
  if (node.kind == Kind::Boundary) {
    name = kRoles[static_cast<int>(node.as<prim::Boundary>().role)];
    labels = Json::listOf(node.as<prim::Boundary>().labels);
  } else if (node.kind == Kind::Map) {
    name = infoOf(node.as<prim::Map>().opcode).name;
  } else {
    node.visitFields(lister);
  }
  Json shape = Json::list();
  for (const Dim size : node.shape) shape.add(size.value());
  Json inputs = Json::list();
  for (const Node* input : node.inputs) inputs.add(input->position);
  // JavaScript hashes the data of each constant.
  const Value result = node.kind == Kind::Input ? Value(entry.node) : entry.graph;
  const Axes numbers{entry.party, entry.round, promiseOrNone(entry.slot),
                     entry.isResult || !node.symbolic ? promiseOrNone(result) : -1};
  return Json::list()
      .add(Json::listOf(numbers))
      .add(name)
      .add(infoOf(node.dtype).name)
      .add(shape)
      .add(labels)
      .add(lister.fields)
      .add(inputs)
      .add(Json::listOf(entry.readers));
}

struct Secure {
  static double build() {
    const std::string name = kArguments[0].text("");
    const ProtocolCall call{{smallIntegers(kArguments[1])},
                            smallIntegers(kArguments[2]),
                            kArguments[3].values(""),
                            kArguments[4].values(""),
                            kArguments[5].values("")};
    for (const Protocol& protocol : kProtocols) {
      if (protocol.name == name) return returnPromises(protocol.build(call));
    }
    kArguments[0].reject("the protocol", "known");
  }

  static double lower() {
    const Values outputs = kArguments[0].values("");
    const std::vector<LoweredNode> nodes = secure::lower(outputs);
    Json rows = Json::list();
    for (const LoweredNode& entry : nodes) rows.add(rowFor(entry));
    message = rows.text();
    return 0;
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(secure) {
  emscripten::class_<Secure>("Secure").GUARDED(Secure, build).GUARDED(Secure, lower);
}

}  // namespace lazuli::bindings
