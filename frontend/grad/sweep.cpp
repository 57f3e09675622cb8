#include "frontend/grad/sweep.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/extern.h"
#include "ir/text.h"
#include "ir/uses.h"

namespace ingot::frontend {

Sweep::Sweep(Builder& b, const Graph& graph, const ValueSet& sources, std::optional<int64_t> max_trips)
    : b_(b),
      graph_(graph),
      varying_(varying_with(graph, sources)),
      selected_(selected_values(graph)),
      max_trips_(max_trips) {}

void Sweep::forward() {
  copier_.copy_arguments(b_, graph_.body);
  forward(graph_.body, /*taping=*/true);
}

// A node whose result is known is still copied, for its rule to read.
Values Sweep::forward(const Region& region, bool taping, const std::unordered_map<Value, Value>& known) {
  for (const auto& node : region.nodes) {
    copy(*node, taping);
    for (const Value result : node->result_values()) {
      if (known.contains(result)) copier_.values[result] = known.at(result);
    }
  }
  return copier_.copies_of(region.results);
}

// The builder names every symbol anew, so that those of two copies of a region differ.
void Sweep::copy(const Node& node, bool taping) {
  b_.sources = node.sources;
  const Values inputs = copier_.copies_of(node.inputs);
  if (node.op == Op::Symbol) {
    copier_.symbols[node.symbol] = b_.symbol(inputs[0], node.range);
  } else if (node.regions.empty()) {
    copier_.copy(b_, node);
    copies_[&node] = b_.region().nodes.back().get();
  } else {
    const auto side = [&](int k) { return [&, k] { return forward(node.regions[k], /*taping=*/false); }; };
    const Values results = node.op == Op::If ? b_.branch(inputs[0], side(0), side(1)) : copy_loop(node, taping);
    for (const auto& [original, made] : llvm::zip(node.results, results)) copier_.values[original.get()] = made;
  }
}

void Sweep::backward(const Region& region, Adjoints& adjoints, Return* within) {
  for (const auto& node : llvm::reverse(region.nodes)) {
    if (llvm::none_of(node->result_values(), [&](Value result) { return adjoints.has(result); })) continue;
    b_.sources = node->sources;
    switch (node->op) {
      case Op::If: back_through_branch(*node, adjoints); break;
      case Op::Loop: back_through_loop(*node, adjoints); break;
      case Op::Extern: back_through_extern(*node, adjoints); break;
      default: back_through_primitive(*node, adjoints, within);
    }
  }
}

void Sweep::seed(Adjoints& adjoints, Value value, const Array& gradient) const {
  if (varies(value)) adjoints.add(value, {gradient});
}

void Sweep::back_through_primitive(const Node& node, Adjoints& adjoints, Return* within) {
  const Site site{*copies_.at(&node), copy_of(node.result()), total(node.result(), adjoints),
                  selected_.contains(node.result())};
  for (const auto& [k, operand] : llvm::enumerate(node.inputs)) {
    if (!varies(operand)) continue;
    if (within != nullptr && within->postpones(node, k)) {
      within->postponed.push_back({&node, k, products_of(site, k)});
    } else {
      adjoints.add(operand, operand_gradient(site, k));
    }
  }
}

void Sweep::back_through_extern(const Node& node, Adjoints& adjoints) {
  const Extern& callee = *node.callee;
  Values arguments = copier_.copies_of(node.inputs);
  for (const auto& result : llvm::drop_end(node.results, callee.scratch))
    arguments.push_back(total(result.get(), adjoints).cast(result->dtype).value());
  for (const auto& [k, operand] : llvm::enumerate(node.inputs)) {
    if (!varies(operand)) continue;
    require(k < callee.gradients.size() && callee.gradients[k], "the operator ", quote(callee.op), " at ", callee.place,
            " has no gradient for its input ", k, ", which --grad needs in node ", join(node.sources, ", ", quote),
            "; declare one with INGOT_GRADIENT");
    const Array gradient(b_, callee.gradients[k](b_, arguments));
    adjoints.add(operand, {sum_to(gradient.cast(widened(operand->dtype)), copy_of(operand).shape())});
  }
}

// The side that was taken is computed again, beside its gradient.
void Sweep::back_through_branch(const Node& branch, Adjoints& adjoints) {
  Values read = outer_values(branch);
  std::erase_if(read, [&](Value value) { return !varies(value); });
  std::map<size_t, Array> gradients;
  for (const auto& [k, result] : llvm::enumerate(branch.result_values())) {
    if (adjoints.has(result)) gradients.emplace(k, total(result, adjoints));
  }
  const auto side = [&](const Region& region) {
    return [&] {
      forward(region, /*taping=*/true);
      Adjoints inner;
      for (const auto& [k, gradient] : gradients) seed(inner, region.results[k], gradient);
      backward(region, inner);
      Values totals;
      for (const Value value : read) totals.push_back(total(value, inner).value());
      return totals;
    };
  };
  const Values totals = b_.branch(copy_of(branch.inputs[0]).value(), side(branch.regions[0]), side(branch.regions[1]));
  for (const auto& [value, gradient] : llvm::zip(read, totals)) adjoints.add(value, {{b_, gradient}});
}

}  // namespace ingot::frontend
