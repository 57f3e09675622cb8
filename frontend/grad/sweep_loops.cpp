// A loop's gradient is a loop that takes the trips in reverse. It carries the gradients of the carried values, and the
// running sums of those of what the body reads from outside.
#include <llvm/ADT/STLExtras.h>

#include "frontend/grad/sweep.h"
#include "frontend/ops/symbols.h"
#include "ir/text.h"
#include "ir/uses.h"

namespace ingot::frontend {
namespace {

/// Past this, a loop counts as having no bound.
constexpr int64_t kMaxTapedTrips = 1 << 20;

/// The rest of a body is cheap to compute again.
Values worth_taping(const Node& loop) {
  const Region& body = loop.regions[0];
  Names changing = symbols_defined_in(body);
  changing.insert(loop.symbol);
  Values values;
  for (const auto& argument : body.arguments) values.push_back(argument.get());
  for (const auto& node : body.nodes) {
    if (node->op == Op::Contract && !uses_any(node->result()->shape, changing)) values.push_back(node->result());
  }
  return values;
}

}  // namespace

IndexExpr Sweep::bounded_trips(const Node& loop) const {
  IndexExpr trips = copier_.copy_of(loop.extents)[0];
  if (trips.range().hi <= kMaxTapedTrips || loop.results.size() > loop.inputs.size()) return trips;
  require(max_trips_.has_value(), "the gradient of the loop ", join(loop.sources, ", ", quote),
          " needs memory for each of its trips, which have no bound; give one with --max-trips N");
  return min(trips, *max_trips_);
}

Values Sweep::copy_loop(const Node& loop, bool taping) {
  const Region& body = loop.regions[0];
  const bool taped = taping && llvm::any_of(loop.result_values(), [&](Value result) { return varies(result); });
  const Values kept = taped ? worth_taping(loop) : Values{};
  const IndexExpr all = copier_.copy_of(loop.extents)[0], trips = taped ? bounded_trips(loop) : all;
  const auto trip = [&](const IndexExpr& number, const Values& carried) {
    copier_.symbols[loop.symbol] = number;
    for (const auto& [argument, value] : llvm::zip(body.arguments, carried)) copier_.values[argument.get()] = value;
    Values results = forward(body, /*taping=*/false);
    llvm::append_range(results, copier_.copies_of(kept));
    return results;
  };
  const Values results = b_.loop(trips, copier_.copies_of(loop.inputs), trip, loop.conditional);
  if (trips != all) {
    // A loop that would have gone on makes the call return an error status.
    const Array left(b_, b_.iota(DType::I64, {}, all - trips));
    b_.symbol((loop.conditional ? where(left.with(results[0]), left, 0) : left).value(), {0, 0});
  }
  Tape& tape = tapes_[&loop] = {trips};
  for (const auto& [k, value] : llvm::enumerate(kept)) tape.rows.emplace_back(value, results[loop.results.size() + k]);
  return results;
}

// Adding each trip's share to all of a sequence would take quadratic time. And one product over all trips is many times
// as fast as one for each.
bool Sweep::Return::postpones(const Node& node, size_t operand) const {
  if ((node.op != Op::View && node.op != Op::Contract) || !outer.contains(node.inputs[operand])) return false;
  if (llvm::any_of(symbols_used(node), [&](const std::string& name) { return local.contains(name); })) return false;
  const Value other = node.inputs[node.inputs.size() - 1 - operand];
  Names changing = local;
  changing.insert(loop.symbol);
  if (uses_any(joined({node.result()->shape, node.extents, other->shape}), changing)) return false;
  if (node.op == Op::View) return node.accesses[0].uses(loop.symbol);
  return outer.contains(other) || max_elements(other->shape) <= max_elements(node.inputs[operand]->shape);
}

bool Sweep::Return::stacks(const Postponed& sum, size_t factor) const {
  return factor == 0 || !outer.contains(sum.node->inputs[1 - sum.operand]);
}

Values Sweep::summed_in_loop(const Return& way) const {
  Values summed;
  const auto note = [&](Value value) {
    if (way.outer.contains(value) && varies(value) && !llvm::is_contained(summed, value)) summed.push_back(value);
  };
  const Region& body = way.loop.regions[0];
  for (const auto& node : body.nodes) {
    for (const auto& [k, value] : llvm::enumerate(values_read(*node))) {
      if (!way.postpones(*node, k)) note(value);
    }
  }
  llvm::for_each(body.results, note);
  return summed;
}

Adjoints Sweep::back_through_trip(Return& way, const std::vector<std::pair<Value, Array>>& gradients) {
  const Region& body = way.loop.regions[0];
  const Tape& tape = tapes_.at(&way.loop);
  const IndexExpr row = copier_.symbols[way.loop.symbol] = tape.trips - 1 - way.trip;
  std::unordered_map<Value, Value> known;
  for (const auto& [value, rows] : tape.rows)
    copier_.values[value] = known[value] = Array(b_, rows).pick(0, row).value();
  forward(body, /*taping=*/true, known);
  Adjoints adjoints;
  for (const auto& [value, gradient] : gradients) seed(adjoints, value, gradient);
  backward(body, adjoints, &way);
  return adjoints;
}

// The trip becomes one more axis of the domain.
void Sweep::add_postponed(const Return& way, const Values& stacks, Adjoints& adjoints) {
  auto stack = stacks.begin();
  for (const Postponed& sum : way.postponed) {
    Products all = sum.products;
    all.read.domain.push_back(tapes_.at(&way.loop).trips);
    const IndexExpr axis = axes_of(all.read.domain).back();
    const Bindings trip = way.trip.is_variable() ? Bindings{{way.trip.name(), axis}} : Bindings{};
    all.read.access = all.read.access.substitute(trip);
    for (auto [k, factor] : llvm::enumerate(all.factors)) {
      factor.access = factor.access.substitute(trip);
      if (!way.stacks(sum, k)) continue;
      factor.array = {b_, *stack++};
      factor.access.index.insert(factor.access.index.begin(), axis);
    }
    b_.sources = sum.node->sources;
    adjoints.add(sum.node->inputs[sum.operand], {all.sum()});
  }
}

void Sweep::back_through_loop(const Node& loop, Adjoints& adjoints) {
  const Region& body = loop.regions[0];
  const Tape& tape = tapes_.at(&loop);
  const Values outer = outer_values(loop);
  Return way{loop, {outer.begin(), outer.end()}, symbols_defined_in(body)};
  const Values summed = summed_in_loop(way);

  std::vector<size_t> moving;  // The carried values that have gradients.
  std::map<size_t, Array> rows;
  Values initial;
  for (const auto& [k, result] : llvm::enumerate(loop.result_values())) {
    if (k >= loop.inputs.size() && adjoints.has(result)) rows.emplace(k, total(result, adjoints));
    if (k >= loop.inputs.size() || !varies(result)) continue;
    moving.push_back(k);
    initial.push_back(total(result, adjoints).value());
  }
  for (const Value value : summed) initial.push_back(total(value, {}).value());

  const auto step_back = [&](const Values& carried) {
    std::vector<std::pair<Value, Array>> gradients;
    for (const auto& [k, gradient] : llvm::zip(moving, carried))
      gradients.emplace_back(body.results[k], Array(b_, gradient));
    for (const auto& [k, all] : rows) gradients.emplace_back(body.results[k], all.pick(0, tape.trips - 1 - way.trip));
    const Adjoints inner = back_through_trip(way, gradients);
    Values next;
    for (const size_t k : moving) next.push_back(total(body.arguments[k].get(), inner).value());
    for (const Value value : summed) next.push_back(b_.add(carried[next.size()], total(value, inner).value()));
    for (const Postponed& sum : way.postponed) {
      for (const auto& [k, factor] : llvm::enumerate(sum.products.factors)) {
        if (way.stacks(sum, k)) next.push_back(factor.array.value());
      }
    }
    return next;
  };
  const auto trip = [&](const IndexExpr& number, const Values& carried) {
    way.trip = number;
    if (!loop.conditional) return step_back(carried);
    // The tape of the condition is false for the trips that were not made.
    Values made;
    const auto skip = [&] {
      Values same = carried;
      for (const Value row : llvm::drop_begin(made, carried.size()))
        same.push_back(zeros({b_, row}, row->shape).value());
      return same;
    };
    const Array reached = Array(b_, tape.rows[0].second).pick(0, tape.trips - 1 - number);
    return b_.branch(reached.value(), [&] { return made = step_back(carried); }, skip);
  };
  const Values results = tape.trips.range().hi > 0 ? b_.loop(tape.trips, initial, trip) : initial;

  auto result = results.begin();
  for (const size_t k : moving) seed(adjoints, loop.inputs[k], {b_, *result++});
  for (const Value value : summed) seed(adjoints, value, {b_, *result++});
  add_postponed(way, {result, results.end()}, adjoints);
}

}  // namespace ingot::frontend
