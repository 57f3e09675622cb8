#include "codegen/cuda/threads.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot {
namespace {

using Kind = Term::Kind;
using Body = std::function<void(Scope&)>;

// The last part of a reduction in parts is shorter, so an extent may depend on the kernel's axes.
Shape extents_of(const std::vector<Axis>& axes, const Scope& scope, int width) {
  Shape extents;
  for (const Axis& axis : axes) extents.push_back(max(axis.extent.substitute(scope.axes), 0));
  if (width > 1) extents.back() = floor_div(extents.back(), width);
  return extents;
}

}  // namespace

void bind_point(const std::vector<Axis>& axes, const IndexExpr& position, Scope& scope, Code& code, int width,
                const std::string& lane) {
  const Shape extents = extents_of(axes, scope, width), point = unflatten(position, extents);
  for (size_t k = 0; k < axes.size(); ++k) {
    const std::string name = cat("a", scope.depth++);
    IndexExpr bound = counter(name, extents[k]);
    if (bound != 0) code.line("[[maybe_unused]] const Index ", name, " = ", c_index(point[k]), ";");
    scope.axes[axes[k].name] = k + 1 < axes.size() ? bound : bound * width + counter(lane, width);
    scope.open.insert(axes[k].name);
  }
}

void walk_alone(const std::vector<Axis>& axes, const Scope& outer, Code& code, const Body& body) {
  Scope scope = outer;
  for (const auto& [axis, extent] : llvm::zip(axes, extents_of(axes, outer, 1))) {
    const std::string name = cat("k", scope.depth++);
    code.open("for (Index ", name, " = 0; ", name, " < ", c_index(extent), "; ++", name, ")");
    scope.axes[axis.name] = counter(name, extent);
    scope.open.insert(axis.name);
  }
  body(scope);
  for (size_t k = 0; k < axes.size(); ++k) code.close();
}

void BlockPrinter::at_point(const std::vector<Axis>& axes, const IndexExpr& position, const Scope& outer,
                            const Body& body, int width) const {
  Scope scope = outer;
  const IndexExpr count = element_count(extents_of(axes, scope, width));
  const std::string name = cat("p", scope.depth++);
  if (at_most(position + 1, count)) {
    code.open();
    code.line("[[maybe_unused]] const Index ", name, " = ", c_index(position), ";");
  } else {
    code.open("if (const Index ", name, " = ", c_index(position), "; ", name, " < ", c_index(count), ")");
  }
  bind_point(axes, counter(name, count), scope, code, width);
  body(scope);
  code.close();
}

void BlockPrinter::every(int64_t step, const IndexExpr& first, const std::vector<Axis>& axes, const Scope& outer,
                         const Body& body, int width) const {
  Scope scope = outer;
  const IndexExpr trips = ceil_div(element_count(extents_of(axes, scope, width)), step);
  const std::string name = cat("k", scope.depth++);
  if (trips != 1)
    code.open("INGOT_UNROLL_8 for (Index ", name, " = 0; ", name, " < ", c_index(trips), "; ++", name, ")");
  at_point(axes, counter(name, trips) * step + first, scope, body, width);
  if (trips != 1) code.close();
}

void BlockPrinter::over_run(int root, const Axis& axis, int width, const Scope& outer, const Body& body,
                            const std::string& lane) const {
  Scope scope = outer;
  if (width == 1) return body(scope);
  // What is known already needs nothing more.
  std::vector<bool> needed(root + 1);
  needed[root] = true;
  for (int k = root; k >= 0; --k) {
    needed[k] = needed[k] && !scope.values.contains(k);
    for (const int operand : kernel.terms[k].operands) needed[operand] = needed[operand] || needed[k];
  }
  const auto is_bound = [&](const std::string& name) { return scope.open.contains(name); };
  const auto varies = [&](int term) { return terms.needs(term).contains(axis.name); };
  std::map<int, std::string> packs;
  for (int k = 0; k <= root; ++k) {
    const Term& load = kernel.terms[k];
    if (!needed[k] || load.kind != Kind::Load || !varies(k) || !llvm::all_of(terms.needs(k), is_bound) ||
        llvm::any_of(load.operands, varies))
      continue;
    const std::optional<Access> run = as_run(terms.access_of(load, scope), width, lane);
    if (!run) continue;
    const std::string pack =
        cat("load_pack<", width, ">(&", terms.pointer(load.buffer), "[", c_index(run->index[0]), "])");
    code.line("const auto pack", k, " = ",
              run->guard.empty() ? pack
                                 : cat(c_conditions(run->guard), " ? ", pack, " : filled_pack<", width, ">(",
                                       c_literal(load.literal), ")"),
              ";");
    packs[k] = cat("pack", k, ".at[", lane, "]");
  }
  scope.values.merge(packs);
  code.open("INGOT_UNROLL for (Index ", lane, " = 0; ", lane, " < ", width, "; ++", lane, ")");
  body(scope);
  code.close();
}

void BlockPrinter::compute_run(const std::string& pack, const Axis& axis, int width, const Scope& scope) const {
  const int result = kernel.store().operands[0];
  over_run(result, axis, width, scope, [&](Scope& each) {
    const std::string value = terms.value(result, each);
    code.line(pack, width > 1 ? ".at[n] = " : ".at[0] = ", value, ";");
  });
}

void BlockPrinter::write_run(const std::string& pack, int width, Scope& scope) const {
  const Access access = terms.access_of(kernel.store(), scope);
  const std::string to = terms.pointer(kernel.store().buffer);
  if (const std::optional<Access> run = as_run(access, width))
    return code.line("store_pack(&", to, "[", c_index(run->index[0]), "], ", pack, ");");
  code.line("INGOT_UNROLL for (Index n = 0; n < ", width, "; ++n) ", to, "[", c_index(access.index[0]), "] = ", pack,
            ".at[n];");
}

// All loads come before the first store, which the compiler could not move them past.
void BlockPrinter::store_run(const Axis& axis, int width, Scope& scope) const {
  if (width == 1) return terms.store(scope);
  code.line("Pack<", c_name_of(kernel.store().dtype), ", ", width, "> results;");
  compute_run("results", axis, width, scope);
  write_run("results", width, scope);
}

std::string begin_sum(const Kernel& kernel, int reduction, Code& code) {
  const Term& term = kernel.terms[reduction];
  code.line(c_name_of(term.dtype), " acc", reduction, " = ", c_literal(identity_of(term.op, term.dtype)), ";");
  return cat("acc", reduction);
}

void add_to_sum(const Kernel& kernel, int reduction, Scope& scope, Code& code, TermPrinter& terms) {
  const Term& term = kernel.terms[reduction];
  const std::string sum = cat("acc", reduction), next = terms.value(term.operands[0], scope);
  code.line(sum, " = ", c_call(term.op, term.dtype, {sum, next}), ";");
}

std::string c_combiner(const Term& term) {
  const char* type = c_name_of(term.dtype);
  return cat("[](", type, " a, ", type, " b) { return ", c_call(term.op, term.dtype, {"a", "b"}), "; }");
}

}  // namespace ingot
