// Kernels whose threads each compute elements of their own.
#include "codegen/cuda/forms.h"

namespace ingot {
namespace {

// Stores wait until every load is under way.
void print_repeats(const BlockPrinter& out) {
  const int width = out.grid.width, repeats = out.grid.repeats;
  const IndexExpr position = (out.block() * repeats + counter("m", repeats)) * kBlockThreads + out.thread();
  const auto over_repeats = [&](const std::function<void(Scope&)>& body) {
    out.code.open("INGOT_UNROLL for (Index m = 0; m < ", repeats, "; ++m)");
    out.at_point(out.kernel.axes, position, {}, body, width);
    out.code.close();
  };
  out.code.line("Pack<", c_name_of(out.kernel.store().dtype), ", ", width, "> results[", repeats, "] = {};");
  over_repeats([&](Scope& scope) { out.compute_run("results[m]", out.kernel.axes.back(), width, scope); });
  over_repeats([&](Scope& scope) { out.write_run("results[m]", width, scope); });
}

// A warp runs along the axis `fast`, and the block's warps take turns along `slow`.
void over_tile(const BlockPrinter& out, const Axis& fast, const Axis& slow, const Scope& corner,
               const std::function<void(Scope&, const IndexExpr& along, const IndexExpr& down)>& body) {
  constexpr int kWarps = kBlockThreads / kTileSide;
  const IndexExpr along = mod(out.thread(), kTileSide);
  const IndexExpr down = counter("m", kTileSide / kWarps) * kWarps + floor_div(out.thread(), kTileSide);
  Scope scope = corner;
  Access inside;
  for (const auto& [axis, offset] : {std::pair(fast, along), std::pair(slow, down)}) {
    IndexExpr& position = scope.axes[axis.name];
    position = position * kTileSide + offset;
    inside.keep_if(axis.extent - 1 - position);
  }
  out.code.open("INGOT_UNROLL for (Index m = 0; m < ", kTileSide / kWarps, "; ++m)");
  if (!inside.guard.empty()) out.code.line("if (!(", c_conditions(inside.guard), ")) continue;");
  body(scope, along, down);
  out.code.close();
}

}  // namespace

void print_elements(const BlockPrinter& out) {
  if (out.grid.repeats > 1) return print_repeats(out);
  const std::vector<Axis>& axes = out.kernel.axes;
  const auto store = [&](Scope& scope) { out.store_run(axes.empty() ? Axis{} : axes.back(), out.grid.width, scope); };
  out.at_point(axes, out.block() * kBlockThreads + out.thread(), {}, store, out.grid.width);
}

void print_transpose(const BlockPrinter& out) {
  const Axis read = out.grid.inner_axes(out.kernel)[0], written = out.kernel.axes.back();
  std::vector<Axis> tiles = out.kernel.axes;
  for (Axis& axis : tiles) {
    if (axis == read || axis == written) axis.extent = ceil_div(axis.extent, kTileSide);
  }
  Scope corner;
  bind_point(tiles, out.block(), corner, out.code);
  int64_t offset = 0;
  for (const int k : out.grid.tiled) {
    const char* type = c_name_of(out.kernel.terms[k].dtype);
    out.code.line(type, "* const tile", k, " = at<", type, ">(shared, ", offset, ");");
    offset += size_of(out.kernel.terms[k].dtype) * kTileSide * (kTileSide + 1);
  }
  // The extra column keeps the threads of a warp in different banks either way.
  const auto slot = [](int load, const IndexExpr& row, const IndexExpr& column) {
    return cat("tile", load, "[", c_index(row * (kTileSide + 1) + column), "]");
  };
  over_tile(out, read, written, corner, [&](Scope& scope, const IndexExpr& along, const IndexExpr& down) {
    for (const int k : out.grid.tiled) out.code.line(slot(k, down, along), " = ", out.terms.value(k, scope), ";");
  });
  out.code.line("__syncthreads();");
  over_tile(out, written, read, corner, [&](Scope& scope, const IndexExpr& along, const IndexExpr& down) {
    for (const int k : out.grid.tiled) scope.values[k] = slot(k, along, down);
    out.terms.store(scope);
  });
}

}  // namespace ingot
