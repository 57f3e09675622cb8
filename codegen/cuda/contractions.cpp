// The loops of a tiled product are in runtime-min. What is printed here tells them how to read a factor and what
// becomes of a sum. A row, column or thread past the end repeats the last one, so that only its store needs a test.
#include <algorithm>

#include "codegen/cuda/forms.h"
#include "ir/contraction.h"

namespace ingot {
namespace {

using Axes = std::vector<Axis>;

IndexExpr run_count(const Axes& axes, int width) { return floor_div(point_count(axes), width); }

// As `bind_point`, with the last point for any position beyond it.
void bind_clamped(const Axes& axes, const IndexExpr& position, Scope& scope, Code& code, int width = 1) {
  const IndexExpr count = run_count(axes, width);
  if (count == 1) return bind_point(axes, 0, scope, code, width);
  const std::string name = cat("p", scope.depth++);
  code.line("[[maybe_unused]] const Index ", name, " = ", c_index(min(position, count - 1)), ";");
  bind_point(axes, counter(name, count), scope, code, width);
}

// Prints `body` under the condition that `position` is below `end`.
void if_below(const IndexExpr& position, const IndexExpr& end, Code& code, const std::function<void()>& body) {
  if (at_most(end, position)) return;
  if (at_most(position + 1, end)) return body();
  code.open("if (", c_index(position), " < ", c_index(end), ")");
  body();
  code.close();
}

std::string c_pack(DType dtype, int width) { return cat("Pack<", c_name_of(dtype), ", ", width, ">"); }
std::string element_of(const std::string& pack, int width) {
  return cat(pack, ".at[", c_index(counter("n", width)), "]");
}
Axis last_of(const Axes& axes) { return axes.empty() ? Axis{} : axes.back(); }

class TilePrinter {
 public:
  TilePrinter(const BlockPrinter& out, const TiledPlan& plan) : out_(out), code_(out.code), plan_(plan) {
    const Shape blocks = plan.blocks();
    Axes axes = plan.batches;
    axes.insert(axes.end(), {{"row_tile", blocks[1]}, {"column_tile", blocks[2]}});
    bind_point(axes, out.block(), scope_, code_);
  }

  void print_product() const {
    const TiledProduct& product = plan_.product;
    print_type("Tile", product);
    print_reader("left", product, product.left, scope_.axes.at("row_tile"));
    print_reader("right", product, product.right, scope_.axes.at("column_tile"));
    print_finish();
    code_.line("multiply_tile<Tile, ", plan_.width, ">(shared, ", c_index(steps_of(product)),
               ", left, right, finish);");
  }

  void print_attention(const Attention& terms, const TiledProduct& match) const {
    const IndexExpr keys = point_count(match.right.lines);
    print_type("Match", match);
    print_type("Mix", plan_.product);
    print_reader("queries", match, match.left, scope_.axes.at("row_tile"));
    print_reader("keys", match, match.right, counter("tile", ceil_div(keys, match.shape.columns)),
                 "[[maybe_unused]] Index tile, ");
    print_score(terms.score, match);
    print_reader("values", plan_.product, plan_.product.right, scope_.axes.at("column_tile"));
    print_finish();
    code_.line("attend_tile<Match, Mix, ", plan_.width, ", ", c_bool(terms.zeroes_nan), ">(shared, ", c_index(keys),
               ", ", c_index(steps_of(match)), ", queries, keys, score, values, finish);");
  }

 private:
  static const char* c_bool(bool value) { return value ? "true" : "false"; }
  const Term& term(int position) const { return out_.kernel.terms[position]; }
  IndexExpr steps_of(const TiledProduct& product) const {
    return ceil_div(point_count(term(product.sum).axes), product.shape.depth);
  }
  IndexExpr row() const {
    return scope_.axes.at("row_tile") * plan_.product.shape.rows + counter("row", plan_.product.shape.rows);
  }

  void print_type(const char* name, const TiledProduct& product) const {
    const std::map<Precision, std::string> numbers = {
        {Precision::F32, cat("Exact<", c_name_of(term(product.sum).dtype), ">")},
        {Precision::Tf32, "AsTf32"},
        {Precision::F16, "AsF16"},
        {Precision::Bf16, "AsBf16"}};
    const rt::TileShape& shape = product.shape;
    code_.line(
        "using ", name, " = ProductTile<", numbers.at(product.precision), ", ",
        join(std::vector{shape.rows, shape.columns, shape.depth, shape.warp_rows, shape.warp_columns, shape.stages}),
        ", ", c_bool(shape.left_along_depth), ", ", c_bool(shape.right_along_depth), ">;");
  }

  // What is stored as the tensor cores take it need not be widened and rounded again.
  int as_stored(int factor, Precision precision) const {
    const Term& cast = term(factor);
    const bool widens = cast.kind == Term::Kind::Map && cast.op == ScalarOp::Cast &&
                        term(cast.operands[0]).dtype == stored_as(precision) && is_narrow(stored_as(precision));
    return widens ? cast.operands[0] : factor;
  }

  // Both factors are zero past the end of the sum.
  void print_reader(const char* name, const TiledProduct& product, const Factor& factor, const IndexExpr& tile,
                    const char* more_parameters = "") const {
    const Axes& depth = term(product.sum).axes;
    const int value = as_stored(factor.term, product.precision);
    const int down = factor.along_depth ? factor.width : 1, across = factor.width / down;
    const int lines = (&factor == &product.left ? product.shape.rows : product.shape.columns) / across;
    const IndexExpr k = counter("p.step", steps_of(product)) * (product.shape.depth / down) +
                        counter("p.k", product.shape.depth / down);
    Scope scope = scope_;
    code_.open("const auto ", name, " = [&](", more_parameters, "[[maybe_unused]] Place p)");
    bind_clamped(factor.lines, tile * lines + counter("p.line", lines), scope, code_, across);
    code_.line(c_pack(term(value).dtype, factor.width), " run = {};");
    if_below(k, run_count(depth, down), code_, [&] {
      bind_point(depth, k, scope, code_, down);
      out_.over_run(value, last_of(factor.along_depth ? depth : factor.lines), factor.width, scope, [&](Scope& each) {
        code_.line(element_of("run", factor.width), " = ", out_.terms.value(value, each), ";");
      });
    });
    code_.line("return run;");
    code_.close(";");
  }

  void print_score(int score, const TiledProduct& match) const {
    Scope scope = scope_;
    code_.open("const auto score = [&]([[maybe_unused]] Index row, [[maybe_unused]] Index key, float match)");
    bind_clamped(match.left.lines, row(), scope, code_);
    bind_point(match.right.lines, counter("key", point_count(match.right.lines)), scope, code_);
    scope.values[match.sum] = "match";
    code_.line("return ", out_.terms.value(score, scope), ";");
    code_.close(";");
  }

  void print_finish() const {
    const TiledProduct& product = plan_.product;
    const int runs = product.shape.columns / plan_.width;
    const auto store = [&](Scope& scope) {
      scope.values[product.sum] = element_of("sums", plan_.width);
      out_.store_run(last_of(product.right.lines), plan_.width, scope);
    };
    code_.open("const auto finish = [&](Index row, Index run, ", c_pack(term(product.sum).dtype, plan_.width),
               " sums)");
    out_.at_point(product.left.lines, row(), scope_, [&](Scope& scope) {
      out_.at_point(product.right.lines, scope_.axes.at("column_tile") * runs + counter("run", runs), scope, store,
                    plan_.width);
    });
    code_.close(";");
  }

  const BlockPrinter& out_;
  Code& code_;
  const TiledPlan& plan_;
  Scope scope_;
};

class DirectPrinter {
 public:
  DirectPrinter(const BlockPrinter& out, const DirectPlan& plan)
      : out_(out),
        code_(out.code),
        plan_(plan),
        sum_(out.kernel.terms[plan.dot.sum]),
        last_(last_of(plan.axes)),
        sums_(cat("sums[", c_index(counter("m", plan.rows)), "]")) {}

  void print() {
    const int across = kBlockThreads / plan_.slices;
    const IndexExpr thread = BlockPrinter::thread();
    const IndexExpr item =
        out_.block() * across + (plan_.adjacent ? floor_div(thread, plan_.slices) : mod(thread, across));
    const IndexExpr slice = plan_.adjacent ? mod(thread, plan_.slices) : floor_div(thread, across);
    bind_item(item);
    code_.line(c_pack(sum_.dtype, plan_.width), " sums[", plan_.rows, "] = {};");
    print_steps(slice);
    if (plan_.slices > 1) {
      code_.line("add_slices<", plan_.slices, plan_.adjacent ? ", true" : ", false", ">(sums, ",
                 out_.grid.shared_bytes > 0 ? "shared" : "nullptr", ");");
    }
    if_below(slice, 1, code_, [&] { if_below(item, element_count(plan_.items()), code_, [&] { print_stores(); }); });
  }

 private:
  void bind_item(const IndexExpr& item) {
    Axes items = plan_.axes;
    for (size_t k = 0; k < items.size(); ++k) items[k].extent = plan_.items()[k];
    bind_clamped(items, item, scope_, code_);
    if (plan_.width > 1) scope_.axes[last_.name] = scope_.axes[last_.name] * plan_.width + counter("n", plan_.width);
  }

  // `body` gets the row axis, if there is one, and a position that may be past its end.
  void over_rows(const std::function<void(Scope&, const Axes&, const IndexExpr&)>& body) const {
    Scope scope = scope_;
    if (plan_.rows == 1) return body(scope, {}, 0);
    code_.open("INGOT_UNROLL for (Index m = 0; m < ", plan_.rows, "; ++m)");
    body(scope, {*std::ranges::find(plan_.axes, plan_.row_axis, &Axis::name)},
         scope.axes.at(plan_.row_axis) * plan_.rows + counter("m", plan_.rows));
    code_.close();
  }

  // Only a last step that some slices have no part in is tested, so that the others' loads can overlap.
  void print_steps(const IndexExpr& slice) const {
    const IndexExpr count = run_count(sum_.axes, plan_.depth_width), whole = floor_div(count, plan_.slices);
    code_.open("INGOT_UNROLL_BY(", plan_.unroll, ") for (Index k = 0; k < ", c_index(whole), "; ++k)");
    print_step(counter("k", whole) * plan_.slices + slice);
    code_.close();
    const IndexExpr rest = whole * plan_.slices + slice;
    if (mod(count, plan_.slices) != 0) if_below(rest, count, code_, [&] { print_step(rest); });
  }

  void print_step(const IndexExpr& k) const {
    const int product = sum_.operands[0];
    const std::string sum = element_of(sums_, plan_.width);
    const auto add = [&](Scope& scope) {
      const std::string a = out_.terms.value(plan_.dot.left, scope), b = out_.terms.value(plan_.dot.right, scope);
      code_.line(sum, " = add_product(", sum, ", ", a, ", ", b, ");");
    };
    over_rows([&](Scope& scope, const Axes& rows, const IndexExpr& row) {
      bind_clamped(rows, row, scope, code_);
      bind_point(sum_.axes, k, scope, code_, plan_.depth_width, "d");
      // What also runs along the last axis is loaded inside the loop over `d`.
      if (plan_.width > 1) scope.open.erase(last_.name);
      out_.over_run(
          product, sum_.axes.back(), plan_.depth_width, scope,
          [&](Scope& inner) {
            inner.open.insert(last_.name);
            out_.over_run(product, last_, plan_.width, inner, add);
          },
          "d");
    });
  }

  void print_stores() const {
    over_rows([&](Scope& outer, const Axes& rows, const IndexExpr& row) {
      out_.at_point(rows, row, outer, [&](Scope& scope) {
        scope.values[plan_.dot.sum] = element_of(sums_, plan_.width);
        out_.store_run(last_, plan_.width, scope);
      });
    });
  }

  const BlockPrinter& out_;
  Code& code_;
  const DirectPlan& plan_;
  const Term& sum_;
  const Axis last_;
  const std::string sums_;  ///< Of one row.
  Scope scope_;
};

}  // namespace

void print_contraction(const BlockPrinter& out) {
  const auto& plan = out.grid.contraction->plan;
  if (const auto* tiled = std::get_if<TiledPlan>(&plan)) return TilePrinter(out, *tiled).print_product();
  if (const auto* attention = std::get_if<AttentionPlan>(&plan))
    return TilePrinter(out, *attention).print_attention(attention->terms, attention->match);
  DirectPrinter(out, std::get<DirectPlan>(plan)).print();
}

}  // namespace ingot
