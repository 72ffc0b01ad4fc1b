#include "core/secure/boundary.h"

namespace lazuli::secure {
namespace {

Value makeBoundary(Role role, Party party, const Value& like, const NodeList& inputs,
                   const Integers& labels = {}) {
  checkStorable(like.shape());
  return makeNode(prim::Boundary{role, party, labels}, like.dtype(), like.shape(), inputs);
}

}  // namespace

Value makePartyInput(Party owner, int64_t number, const Value& like) {
  return makeBoundary(Role::Input, owner, like, {}, {number});
}

Values drawMask(const Value& like, const Axes& holders) {
  Integers labels;
  for (const Party holder : holders) labels.push_back(holder);
  const Value draw = makeBoundary(Role::Draw, kNoParty, like, {}, labels);
  Values copies;
  for (const Party holder : holders)
    copies.push_back(makeBoundary(Role::Mask, holder, like, {draw.get()}));
  return copies;
}

Value send(const Value& value, Party from, Party to) {
  return from == to ? value : makeBoundary(Role::Message, to, value, {value.get()}, {from});
}

Value makeCheck(const Value& value, const Value& isValid, Party party, int64_t code, int64_t text) {
  return makeBoundary(Role::Check, party, value, {value.get(), isValid.get()}, {code, text});
}

Value makeOutput(const Value& value, Party party, int64_t number) {
  return makeBoundary(Role::Output, party, value, {value.get()}, {number});
}

Value makeVerdict(const Value& hasPassed, Party party) {
  return makeBoundary(Role::Verdict, party, hasPassed, {hasPassed.get()});
}

Value makeLink(const Value& placeholder, Party party) {
  return makeBoundary(Role::Link, party, placeholder, {placeholder.get()});
}

void connect(const Value& link, const Value& source) {
  ++source->references;
  Value::release(std::exchange(link->inputs[0], source.get()));
}

}  // namespace lazuli::secure
