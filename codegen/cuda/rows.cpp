// Kernels in which a group of threads works along a row. Every order of combining is fixed, so results repeat.
#include "codegen/cuda/forms.h"

namespace ingot {
namespace {

void reduce_in_group(const BlockPrinter& out, int reduction, const IndexExpr& member, Scope& scope) {
  const Grid& grid = out.grid;
  const Term& term = out.kernel.terms[reduction];
  const std::string sum = begin_sum(out.kernel, reduction, out.code);
  const int width = mod(term.axes.back().extent, grid.width) == 0 ? grid.width : 1;
  const auto add = [&](Scope& each) { add_to_sum(out.kernel, reduction, each, out.code, out.terms); };
  const auto add_run = [&](Scope& run) { out.over_run(term.operands[0], term.axes.back(), width, run, add); };
  out.every(grid.group, member, term.axes, scope, add_run, width);
  const int stride = grid.across ? kBlockThreads / grid.group : 1;
  if (grid.group > 1 && stride * grid.group > kWarpThreads) {
    out.code.line(sum, " = across_warps<", grid.group, ", ", stride, ">(", sum, ", ", c_combiner(term), ", shared);");
  } else if (grid.group > 1) {
    out.code.line(sum, " = across_lanes<", grid.group, ">(", sum, ", ", c_combiner(term), ");");
  }
  scope.values[reduction] = sum;
}

void scan_alone(const BlockPrinter& out, const Scope& line) {
  const int result = out.kernel.store().operands[0];
  walk_alone(out.grid.inner_axes(out.kernel), line, out.code, [&](Scope& scope) {
    scope.values[own_load(out.kernel)] = "carry";
    out.code.line("carry = ", out.terms.value(result, scope), ";");
    out.terms.store(scope);
  });
}

void scan_in_block(const BlockPrinter& out, const Scope& line) {
  const int result = out.kernel.store().operands[0], width = out.grid.width;
  const Term& combined = out.kernel.terms[result];
  const std::vector<Axis> scanned = out.grid.inner_axes(out.kernel);
  const IndexExpr trips = ceil_div(point_count(scanned), kBlockThreads * width);
  const auto over_run = [&](const std::function<void(Scope&)>& body) {
    out.code.open("INGOT_UNROLL for (Index m = 0; m < ", width, "; ++m)");
    out.at_point(scanned, (counter("trip", trips) * kBlockThreads + out.thread()) * width + counter("m", width), line,
                 body);
    out.code.close();
  };
  out.code.open("for (Index trip = 0; trip < ", c_index(trips), "; ++trip)");
  out.code.line("auto run = filled_pack<", width, ">(", c_literal(identity_of(combined.op, combined.dtype)), ");");
  over_run([&](Scope& scope) { out.code.line("run.at[m] = ", out.terms.value(combined.operands[1], scope), ";"); });
  out.code.line("scan_block(run, carry, ", c_combiner(combined), ", shared);");
  over_run([&](Scope& scope) {
    scope.values[result] = "run.at[m]";
    out.terms.store(scope);
  });
  out.code.close();
}

}  // namespace

// Groups past the last row repeat it and store nothing, as every thread must reach the shuffles and barriers.
void print_rows(const BlockPrinter& out) {
  const Grid& grid = out.grid;
  const std::vector<Axis> rows = grid.outer_axes(out.kernel), inner = grid.inner_axes(out.kernel);
  const int groups = kBlockThreads / grid.group;
  const IndexExpr member = grid.across ? floor_div(out.thread(), groups) : mod(out.thread(), grid.group);
  const IndexExpr group =
      out.block() * groups + (grid.across ? mod(out.thread(), groups) : floor_div(out.thread(), grid.group));
  const IndexExpr count = point_count(rows), all = count * grid.pieces, own = counter("group", all);
  out.code.line("[[maybe_unused]] const Index group = ", c_index(min(group, all - 1)), ";");
  Scope scope;
  bind_point(rows, grid.pieces > 1 ? mod(own, count) : own, scope, out.code);
  for (const int reduction : outer_reductions(out.kernel)) reduce_in_group(out, reduction, member, scope);

  Access live;
  live.keep_if(all - 1 - group);
  if (!live.guard.empty())
    out.code.line("if (!(", c_conditions(live.guard), ")) return", out.kernel.can_fail() ? " true;" : ";");
  const IndexExpr piece = grid.pieces > 1 ? floor_div(own, count) : 0;
  const int width = !inner.empty() && mod(inner.back().extent, grid.width) == 0 ? grid.width : 1;
  const auto store = [&](Scope& run) { out.store_run(inner.empty() ? Axis{} : inner.back(), width, run); };
  out.every(int64_t{grid.group} * grid.pieces, piece * grid.group + member, inner, scope, store, width);
}

void print_scan(const BlockPrinter& out) {
  const Term& combined = out.kernel.terms[out.kernel.store().operands[0]];
  const bool alone = out.grid.group == 1;
  const IndexExpr position = alone ? out.block() * kBlockThreads + out.thread() : out.block();
  out.at_point(out.grid.outer_axes(out.kernel), position, {}, [&](Scope& line) {
    out.code.line(c_name_of(combined.dtype), " carry = ", c_literal(identity_of(combined.op, combined.dtype)), ";");
    (alone ? scan_alone : scan_in_block)(out, line);
  });
}

}  // namespace ingot
