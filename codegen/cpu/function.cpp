// Matrix products, convolutions, pools and plain maps are all one loop nest here. They differ only in the schedule: the
// axis that runs in vectors, and the tile of accumulators, rows by vectors, that stays in registers.
#include "codegen/cpu/function.h"

#include <algorithm>

#include "codegen/cpu/hints.h"
#include "codegen/cpu/layer.h"
#include "codegen/cpu/routines.h"
#include "codegen/cpu/saturating_store.h"
#include "codegen/cpu/shared_work.h"
#include "codegen/cpu/stages.h"
#include "codegen/externs.h"
#include "codegen/segments.h"
#include "codegen/terms.h"
#include "ir/idiom.h"
#include "ir/owners.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
using Body = std::function<void(Scope&)>;

constexpr int kOwnAccumulators = 4;

/// The loops `m` and `n` over a tile's rows and vectors.
struct Tile {
  int64_t rows = 1, vectors = 1;
};

class NestPrinter {
 public:
  NestPrinter(const Kernel& kernel, const Program& program, Code& code)
      : kernel_(kernel),
        schedule_(kernel.schedule),
        anchor_(kernel.anchor()),
        plain_(kernel.band || program.buffers[kernel.store().buffer].behind >= 0),
        code_(code),
        shared_(kernel),
        terms_(kernel, code, [this](int term, Scope& scope) { return reduce_alone(term, scope); }) {}

  const std::vector<int>& print() {
    Scope scope;
    nest(0, scope, {});
    return terms_.buffers();
  }

 private:
  // Prints the loops over an axis. `body` gets the position and size of each tile.
  void walk(const Axis& axis, const Stepping& stepping, const char* prefix, const char* hint, const Scope& outer,
            const std::function<void(Scope&, const IndexExpr&, const Segment&)>& body) {
    for (const Segment& segment : segments_of(kernel_, axis, outer.axes, stepping)) {
      Scope scope = outer;
      scope.assumed.insert(scope.assumed.end(), segment.holds.begin(), segment.holds.end());
      const std::string name = cat(prefix, scope.depth++);
      if (shared_.cuts(axis)) {
        shared_.open(axis, segment, name, code_);
      } else if (segment.trips == 1) {
        code_.open();
      } else {
        code_.open(hint, "for (Index ", name, " = 0; ", name, " < ", c_index(segment.trips), "; ++", name, ")");
      }
      body(scope, segment.start + counter(name, segment.trips) * segment.size, segment);
      code_.close();
    }
  }

  // Gives how many vectors the tile has. They are counted by the variable `each`.
  static int64_t bind_vectors(const Axis& axis, const IndexExpr& start, const Segment& segment, int lanes,
                              const char* each, Scope& scope) {
    const int64_t vectors = (segment.size + lanes - 1) / lanes;
    const IndexExpr offset = counter(each, vectors) * lanes;
    scope.vector_axis = axis.name;
    scope.lanes = lanes;
    scope.one_lane = lanes == 1;
    scope.active = min(lanes, segment.end ? *segment.end - start : segment.size - offset);
    scope.axes[axis.name] = start + offset + counter("lane", std::min<int64_t>(lanes, segment.size));
    return vectors;
  }

  void nest(size_t level, Scope& scope, Tile tile) {
    if (level == kernel_.axes.size()) return finish_tile(scope, tile);
    if (anchor_ < 0) hoist(scope);
    const Axis& axis = kernel_.axes[level];
    const bool vector = axis.name == schedule_.vector_axis, row = axis.name == schedule_.row_axis;
    const bool cuts = vector || row || (anchor_ < 0 && level + 1 == kernel_.axes.size());
    const Stepping stepping{schedule_.step(axis.name), vector ? schedule_.lanes : 1, cuts, anchor_ >= 0, plain_};
    walk(axis, stepping, "a", "", scope, [&](Scope& inner, const IndexExpr& start, const Segment& segment) {
      Tile grown = tile;
      if (vector) {
        const bool transposes = anchor_ < 0 && schedule_.rows > 1;
        const int lanes = transposes ? schedule_.lanes : schedule_.lanes_for(segment.size);
        grown.vectors = bind_vectors(axis, start, segment, lanes, "n", inner);
      } else {
        inner.axes[axis.name] = start + counter("m", segment.size);
        if (row) grown.rows = segment.size;
      }
      if (!row) inner.open.insert(axis.name);
      nest(level + 1, inner, grown);
    });
  }

  // Computes a row's statistics, and what follows from them alone, before the loops over the row.
  void hoist(Scope& scope) {
    const int count = static_cast<int>(kernel_.terms.size());
    std::vector<bool> from_reduction(count), early(count), named(count);
    for (int k = 0; k < count; ++k) {
      const Term& term = kernel_.terms[k];
      from_reduction[k] =
          term.kind == Kind::Reduce || std::ranges::any_of(term.operands, [&](int o) { return from_reduction[o]; });
      const bool fits = !terms_.varies(k, scope) || kernel_.has_vector_form(term);
      early[k] = k + 1 < count && from_reduction[k] && fits && std::ranges::includes(scope.open, terms_.needs(k));
      // A scalar map prints its own operands, unless it takes two steps in one and so has no use for the first.
      if (early[k] && term.kind == Kind::Map && !terms_.varies(k, scope)) continue;
      for (const int operand : term.operands) named[operand] = true;
    }
    for (int k = 0; k < count; ++k) {
      if (early[k] && named[k]) terms_.value(k, scope);
    }
  }

  void unrolled(const char* name, int64_t count, const Scope& outer, const Body& body) {
    Scope scope = outer;
    if (count > 1) code_.open("INGOT_UNROLL for (Index ", name, " = 0; ", name, " < ", count, "; ++", name, ")");
    body(scope);
    if (count > 1) code_.close();
  }

  void over_tile(Tile tile, const Scope& scope, const Body& body) {
    unrolled("m", tile.rows, scope, [&](Scope& row) { unrolled("n", tile.vectors, row, body); });
  }

  static std::string accumulator(int term, Tile tile, const char* vector = "n") {
    return cat("acc", term, tile.rows > 1 ? "[m]" : "", tile.vectors > 1 ? cat("[", vector, "]") : "");
  }

  // Goes down each column, whose constants then stay in registers. False if the results are not bytes to be packed.
  bool finish_bytes(const Scope& scope, Tile tile, const Body& prepare) {
    const std::string call = saturating_store(kernel_, scope, tile.rows, tile.vectors, terms_);
    if (call.empty()) return false;
    const int result = saturated_term(kernel_);
    const IndexExpr place = counter("m", tile.rows) * tile.vectors + counter("n", tile.vectors);
    code_.line(c_type(DType::I32, scope.lanes), " results[", tile.rows * tile.vectors, "];");
    unrolled("n", tile.vectors, scope, [&](const Scope& column) {
      unrolled("m", tile.rows, column, [&](Scope& element) {
        prepare(element);
        code_.line("results[", c_index(place), "] = ", terms_.spread(result, element), ";");
      });
    });
    code_.line(call);
    return true;
  }

  void finish_map(Scope& scope, Tile tile) {
    print_copy_hints(kernel_, scope, terms_, code_);
    for (int k = 0; k < std::ssize(kernel_.terms) && tile.rows > 1; ++k) {
      const Term& load = kernel_.terms[k];
      if (tile.rows > scope.lanes || !Kernel::can_transpose(load, schedule_.row_axis, schedule_.vector_axis)) continue;
      const IndexExpr corner = load.access.index[0].substitute(scope.axes).substitute({{"m", 0}});
      const IndexExpr first = corner.substitute({{"lane", 0}});
      code_.line("Vec<", scope.lanes, "> block", k, "[", scope.lanes, "];");
      code_.line("load_transposed(block", k, ", &", terms_.pointer(load.buffer), "[", c_index(first), "], ",
                 c_index(corner.substitute({{"lane", 1}}) - first), ", ", tile.rows, ", ", c_index(scope.active), ");");
      scope.values[k] = cat("block", k, "[m]");
    }
    if (finish_bytes(scope, tile, [](Scope&) {})) return;
    const int result = kernel_.store().operands[0];
    if (tile.vectors > 1 && terms_.varies(result, scope) && fits_a_lane(kernel_.store().dtype)) {
      code_.line(c_type(kernel_.store().dtype, scope.lanes), " results[", tile.vectors, "];");
      over_tile(tile, scope, [&](Scope& each) { code_.line("results[n] = ", terms_.value(result, each), ";"); });
      scope.values[result] = "results[n]";
    }
    over_tile(tile, scope, [&](Scope& row) { terms_.store(row); });
  }

  void finish_tile(Scope& scope, Tile tile) {
    if (anchor_ < 0) return finish_map(scope, tile);
    const std::string total = reduce(anchor_, scope, tile);
    const auto take_total = [&](Scope& element) {
      code_.line("const ", c_type(kernel_.terms[anchor_].dtype, element.lanes), " total = ", total, ";");
      element.values[anchor_] = "total";
    };
    if (finish_bytes(scope, tile, take_total)) return;
    over_tile(tile, scope, [&](Scope& element) {
      take_total(element);
      terms_.store(element);
    });
  }

  std::string reduce_alone(int term, const Scope& outer) {
    Scope scope = outer;
    if (!terms_.varies(term, scope)) {
      scope.vector_axis.clear();
      scope.lanes = 1;
    }
    return reduce(term, scope, {});
  }

  // Prints a reduction for a whole tile, and gives the result for one place in it.
  std::string reduce(int term, const Scope& scope, Tile tile) {
    const Term& reduction = kernel_.terms[term];
    const bool own = reduction.lanes > 1;
    if (own && tile.rows == 1 &&
        reduction.axes.back().max_extent() >= int64_t{2} * kOwnAccumulators * reduction.lanes) {
      tile.vectors = kOwnAccumulators;
    }
    const int lanes = own ? reduction.lanes : scope.lanes;
    const std::string type = c_type(reduction.dtype, lanes),
                      identity = c_literal(identity_of(reduction.op, reduction.dtype));
    code_.line(type, " acc", term, tile.rows > 1 ? cat("[", tile.rows, "]") : "",
               tile.vectors > 1 ? cat("[", tile.vectors, "]") : "", ";");
    over_tile(tile, scope, [&](Scope&) {
      code_.line(accumulator(term, tile), " = ", lanes > 1 ? cat("splat<", type, ">(", identity, ")") : identity, ";");
    });
    reduce_along(term, 0, scope, tile, tile);
    if (!own) return accumulator(term, tile);
    const auto combined = [&](const std::string& a, const std::string& b) {
      return cat(info(reduction.op).function, "(", a, ", ", b, ")");
    };
    std::string vector = accumulator(term, tile, "0");
    for (int64_t k = 1; k < tile.vectors; ++k) vector = combined(vector, accumulator(term, tile, cat(k).c_str()));
    const std::string folded = cat("fold_lanes(", vector, ", [](auto a, auto b) { return ", combined("a", "b"), "; })");
    return size_of(reduction.dtype) < 4 ? cat("static_cast<", c_name_of(reduction.dtype), ">(", folded, ")") : folded;
  }

  // `used` is the part of the tile that this stretch of the reduction adds to.
  void reduce_along(int term, size_t level, const Scope& scope, Tile tile, Tile used) {
    const Term& reduction = kernel_.terms[term];
    if (level == reduction.axes.size()) return accumulate_tile(term, scope, tile, used);
    const Axis& axis = reduction.axes[level];
    const bool last = level + 1 == reduction.axes.size();
    if (last && reduction.lanes > 1) {
      const Stepping stepping{reduction.lanes * tile.vectors, reduction.lanes, false, true};
      return walk(axis, stepping, "k", "", scope, [&](Scope& inner, const IndexExpr& start, const Segment& segment) {
        const int64_t vectors = bind_vectors(axis, start, segment, reduction.lanes, "u", inner);
        accumulate_tile(term, inner, tile, {used.rows, vectors});
      });
    }
    if (last && factor_by_lane(reduction) >= 0 && scope.lanes > 1) return reduce_by_lane(term, scope, tile, used);
    walk(axis, {1, 1, false, true}, "k", loop_hint(kernel_, reduction, level, scope.lanes, tile.rows * tile.vectors),
         scope, [&](Scope& inner, const IndexExpr& start, const Segment&) {
           inner.axes[axis.name] = start;
           inner.open.insert(axis.name);
           if (term == anchor_) print_trip_hints(kernel_, level, inner, terms_, code_);
           unless_padding(reduction, inner, [&](Scope& real) { reduce_along(term, level + 1, real, tile, used); });
         });
  }

  // The load that passes/by_lane.h describes, or -1.
  int factor_by_lane(const Term& reduction) const {
    for (const int factor : kernel_.terms[reduction.operands[0]].operands) {
      if (kernel_.terms[factor].kind == Kind::Load && kernel_.terms[factor].lanes > 1) return factor;
    }
    return -1;
  }

  // The last axis goes a vector's steps at a time, which the variable `j` counts.
  void reduce_by_lane(int term, const Scope& scope, Tile tile, Tile used) {
    const Axis& axis = kernel_.terms[term].axes.back();
    const Stepping stepping{scope.lanes, 1, false, true};
    walk(axis, stepping, "k", "INGOT_ROLLED ", scope,
         [&](Scope& inner, const IndexExpr& start, const Segment& segment) {
           inner.axes[axis.name] = start + counter("j", segment.size);
           inner.open.insert(axis.name);
           inner.by_lane = segment.size == scope.lanes;
           unrolled("j", segment.size, inner, [&](Scope& step) { accumulate_tile(term, step, tile, used); });
         });
  }

  // Each step loads all four, and compilers keep one load.
  void accumulate_by_lane(const Term& reduction, const std::string& sum, Scope& scope) {
    const int factor = factor_by_lane(reduction);
    const std::vector<int>& factors = kernel_.terms[reduction.operands[0]].operands;
    const std::string vector = terms_.value(factors[factors[0] == factor ? 1 : 0], scope);
    Scope steps = scope;
    steps.vector_axis = reduction.axes.back().name;
    steps.active = scope.lanes;
    steps.axes[steps.vector_axis] = scope.axes[steps.vector_axis].substitute({{"j", counter("lane", scope.lanes)}});
    const std::string four = terms_.value(factor, steps);
    code_.line(sum, " = add_by_lane(", vector, ", ", four, ", j, ", sum, ");");
  }

  // Tests those of the reduction's guards that can be tested here.
  void unless_padding(const Term& reduction, Scope& scope, const Body& body) {
    std::vector<IndexExpr> conditions;
    for (const IndexExpr& guard : reduction.access.guard) {
      const Names names = guard.axes();
      if (!std::ranges::includes(scope.open, names) || names.contains(scope.vector_axis)) continue;
      if (std::ranges::count(scope.assumed, guard) > 0) continue;
      const IndexExpr condition = guard.substitute(scope.axes);
      if (at_most(0, condition) || std::ranges::count(scope.holds, condition) > 0) continue;
      scope.holds.push_back(conditions.emplace_back(condition));
    }
    if (!conditions.empty()) code_.open("if (", c_conditions(conditions), ")");
    body(scope);
    if (!conditions.empty()) code_.close();
  }

  bool is_plain_load(int term, const Scope& scope) const {
    const Term& load = kernel_.terms[term];
    const Access access = load.access.substitute(scope.axes);
    return terms_.in_vectors(term, scope) && access.index[0].stride("lane") == elements_of(load) &&
           !access.guard_uses("lane");
  }

  // A factor that all rows share, such as dequantized weights or a load lane by lane, is computed once. Compilers see
  // that only where it takes no assembly and no branch.
  void share_factors(const Term& product, const char* each, int64_t vectors, Scope& scope) {
    for (const int factor : product.operands) {
      const Term& term = kernel_.terms[factor];
      const bool dear = term.kind == Kind::Map || (term.kind == Kind::Load && !is_plain_load(factor, scope));
      if (product.kind != Kind::Map || !dear || scope.lanes == 1 || scope.values.contains(factor) ||
          !terms_.varies(factor, scope) || terms_.needs(factor).contains(schedule_.row_axis))
        continue;
      const std::string shared = cat("shared", factor, "[", vectors > 1 ? each : "0", "]");
      code_.line(c_type(term.dtype, scope.lanes), " shared", factor, "[", vectors, "];");
      unrolled(each, vectors, scope, [&](Scope& place) {
        code_.open();
        code_.line(shared, " = ", terms_.value(factor, place), ";");
        code_.close();
      });
      scope.values[factor] = shared;
    }
  }

  void accumulate_tile(int term, Scope scope, Tile tile, Tile used) {
    const Term& reduction = kernel_.terms[term];
    const char* each = reduction.lanes > 1 ? "u" : "n";
    if (const int inner = term == anchor_ ? block_sum(kernel_) : -1; inner >= 0)
      scope.values[inner] = reduce(inner, scope, tile);
    if (used.rows > 1) share_factors(kernel_.terms[reduction.operands[0]], each, used.vectors, scope);
    unrolled("m", used.rows, scope, [&](Scope& row) {
      if (term == anchor_) row.open.insert(schedule_.row_axis);
      unless_padding(reduction, row, [&](const Scope& real) {
        unrolled(each, used.vectors, real, [&](Scope& place) {
          accumulate(reduction, accumulator(term, tile, used.vectors > 1 ? each : "0"), place);
        });
      });
    });
  }

  void accumulate(const Term& reduction, const std::string& sum, Scope& scope) {
    if (scope.by_lane) return accumulate_by_lane(reduction, sum, scope);
    const Term& body = kernel_.terms[reduction.operands[0]];
    const bool partial = reduction.lanes > 1 && scope.active != scope.lanes;
    if (!partial && reduction.op == ScalarOp::Add && body.kind == Kind::Map && body.op == ScalarOp::Mul &&
        is_float(body.dtype) && body.idiom == Idiom::None) {
      const int side = terms_.varies(body.operands[0], scope) ? 0 : 1;
      const bool scales = scope.lanes > 1 && !terms_.varies(body.operands[1 - side], scope);
      const std::string a = terms_.spread(body.operands[side], scope), b = terms_.value(body.operands[1 - side], scope);
      return code_.line(sum, scales ? " = scale_add(" : " = mul_add(", a, ", ", b, ", ", sum, ");");
    }
    if (!partial && accumulates(body.idiom)) {
      const std::string a = terms_.spread(body.operands[0], scope), b = terms_.spread(body.operands[1], scope);
      return code_.line(sum, " = ", name_of(body.idiom), "(", a, ", ", b, ", ", sum, ");");
    }
    std::string next = terms_.spread(reduction.operands[0], scope);
    if (partial)
      next = cat("first_lanes(", next, ", ", c_index(scope.active), ", ",
                 c_literal(identity_of(reduction.op, reduction.dtype)), ")");
    code_.line(sum, " = ", c_call(reduction.op, reduction.dtype, {sum, next}), ";");
  }

  const Kernel& kernel_;
  const Schedule& schedule_;
  const int anchor_;
  const bool plain_;
  Code& code_;
  SharedLoops shared_;
  TermPrinter terms_;
};

std::vector<int> print_extern(const Kernel& kernel, const Program& program, Code& code) {
  TermPrinter terms(kernel, code, nullptr);
  ExternCall(kernel, program, [&](int id) { return terms.pointer(id); }).print_serially(code);
  return terms.buffers();
}

std::vector<int> print_body(const Kernel& kernel, const Program& program, Code& code) {
  if (!kernel.stages.empty()) return print_stages(kernel, program, code);
  if (kernel.kind == KernelKind::Extern) return print_extern(kernel, program, code);
  if (kernel.layer) return print_layer(kernel, program, code);
  return is_routine(kernel) ? call_routine(kernel, program, code) : NestPrinter(kernel, program, code).print();
}

}  // namespace

Function print_function(const Kernel& kernel, const Program& program) {
  const auto stands_alone = [&](int id) {
    const int result = kernel.store().buffer;
    return !kernel.in_place || (!have_one_owner(program, id, result) && id != program.buffers[result].behind);
  };
  const auto body = [&](Code& code) { return print_body(kernel, program, code); };
  return make_function(kernel, program, {body, stands_alone, sharing_parameters(kernel)});
}

}  // namespace ingot
