// Kernels that put elements in places that depend on data, or that trade places: scatters, sorts and rolls in place.
#include "codegen/cuda/forms.h"

namespace ingot {
namespace {

std::string stored_address(const BlockPrinter& out, Scope& scope) {
  return c_index(out.terms.access_of(out.kernel.store(), scope).index[0]);
}

void scatter_alone(const BlockPrinter& out, const Scope& line, const IndexExpr& owner) {
  walk_alone(out.grid.inner_axes(out.kernel), line, out.code, [&](Scope& scope) {
    if (out.grid.group > 1) {
      const std::string address = stored_address(out, scope);
      out.code.line("if (owner_of<", out.grid.group, ">(", address, ") != ", c_index(owner), ") continue;");
    }
    out.terms.store(scope);
  });
}

// The lanes look at 32 updates at once, few of which are the warp's.
void scatter_in_warp(const BlockPrinter& out, const Scope& line, const IndexExpr& owner) {
  const std::vector<Axis> updates = out.grid.inner_axes(out.kernel);
  const IndexExpr count = point_count(updates), trips = ceil_div(count, kWarpThreads);
  const IndexExpr position = counter("trip", trips) * kWarpThreads + mod(out.thread(), kWarpThreads);
  out.code.open("for (Index trip = 0; trip < ", c_index(trips), "; ++trip)");
  Scope scope = line;
  bind_point(updates, min(position, count - 1), scope, out.code);
  const std::string address = stored_address(out, scope);
  out.code.open("in_lane_order(", c_index(position), " < ", c_index(count), " && owner_of<", out.grid.group, ">(",
                address, ") == ", c_index(owner), ", [&]");
  out.terms.store(scope);
  out.code.close(");");
  out.code.close();
}

}  // namespace

// One owner makes all the updates to an element, in their order, so the result is the serial one.
void print_scatter(const BlockPrinter& out) {
  const bool alone = out.grid.across;
  const IndexExpr thread = out.block() * kBlockThreads + out.thread();
  std::vector<Axis> axes = out.grid.outer_axes(out.kernel);
  axes.insert(axes.begin(), {"owner", out.grid.group});
  out.at_point(axes, alone ? thread : floor_div(thread, kWarpThreads), {},
               [&](Scope& line) { (alone ? scatter_alone : scatter_in_warp)(out, line, line.axes["owner"]); });
}

// A row with fewer keys than places, which only a run-time size can give, ends in repeats of its last position.
void print_merge(const BlockPrinter& out, const Program& program) {
  const std::vector<Term>& terms = out.kernel.terms;
  const Shape keys = program.buffers[terms[0].buffer].type.shape;
  const IndexExpr &length = keys.back(), &places = program.buffers[terms.back().buffer].type.shape.back();
  const std::vector<Axis> axes = {{"row", max(element_count({keys.begin(), keys.end() - 1}), 0)},
                                  {"slot", max(length, places)}};
  out.at_point(axes, out.block() * kBlockThreads + out.thread(), {}, [&](Scope& scope) {
    const IndexExpr row = scope.axes["row"], slot = scope.axes["slot"];
    const auto start = [&](const Term& term, const IndexExpr& size) {
      return cat(out.terms.pointer(term.buffer), " + ", c_index(row * size));
    };
    const std::string merged = start(terms.back(), places), own = start(terms[0], length);
    if (!at_most(places, length)) {
      out.code.open("if (", c_index(slot), " >= ", c_index(length), ")");
      out.code.line("(", merged, ")[", c_index(slot), "] = ", c_index(max(length - 1, 0)), ";");
      out.code.line("return;");
      out.code.close();
    }
    const std::string runs = out.grid.run > 1 ? start(terms[2], length) : "nullptr";
    out.code.line("merge_runs<", terms[1].op == ScalarOp::Max ? "true" : "false", ", ", out.grid.run, ", ",
                  out.grid.group, ">(", merged, ", ", runs, ", ", own, ", ", c_index(length), ", ",
                  c_index(min(places, out.grid.kept)), ", ", c_index(slot), ");");
  });
}

void print_cycles(const BlockPrinter& out) {
  const Cycles cycles = cycles_of(out.kernel);
  const auto rotate = [&](Scope& scope) {
    IndexExpr place;
    for (size_t k = 0; k < cycles.starts.size(); ++k) {
      const Axis& axis = out.kernel.axes[k];
      const IndexExpr start = scope.axes[axis.name].substitute({{"n", 0}});
      const IndexExpr moved = counter("step", cycles.length + 1) * out.kernel.schedule.roll_shifts[k];
      place = place * axis.extent + mod(start + moved, axis.extent);
    }
    out.code.line("rotate_cycle<", out.grid.width, ", ", cycles.length, ">(",
                  out.terms.pointer(out.kernel.store().buffer), ", [&](Index step) { return ", c_index(place), "; });");
  };
  out.at_point(cycles.starts, out.block() * kBlockThreads + out.thread(), {}, rotate, out.grid.width);
}

void print_mirror(const BlockPrinter& out) {
  const auto swap = [&](Scope& scope) {
    const auto first = [&](const Term& term) {
      return c_index(out.terms.access_of(term, scope).index[0].substitute({{"n", 0}}));
    };
    out.code.line("swap_once<", out.grid.width, ">(", out.terms.pointer(out.kernel.store().buffer), ", ",
                  first(out.kernel.store()), ", ", first(out.kernel.terms[0]), ");");
  };
  out.at_point(out.kernel.axes, out.block() * kBlockThreads + out.thread(), {}, swap, out.grid.width);
}

}  // namespace ingot
