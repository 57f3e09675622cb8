#include "frontend/ops/linear_algebra.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/ops/indexing.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// A letter per axis. The axes under an ellipsis are -1, -2, ... from its end, so that they broadcast.
using Labels = std::vector<int>;

struct Labelled {
  Array array;
  Labels labels;
};

Labels parse_labels(llvm::StringRef term, int ellipsis_axes) {
  Labels labels;
  for (bool may_skip = true; !term.empty();) {
    if (may_skip && term.consume_front("...")) {
      for (int label = -ellipsis_axes; label < 0; ++label) labels.push_back(label);
      may_skip = false;
      continue;
    }
    require(llvm::isAlpha(term.front()), "the equation has a stray '", term.front(), "'");
    labels.push_back(term.front());
    term = term.drop_front();
  }
  return labels;
}

/// The ellipsis, then the letters that occur once, in order.
Labels implicit_output(const std::vector<Labelled>& operands) {
  std::map<int, int> counts;
  for (const Labelled& operand : operands) {
    for (const int label : operand.labels) ++counts[label];
  }
  Labels output;
  for (const auto& [label, count] : counts) {
    if (label < 0 || count == 1) output.push_back(label);
  }
  return output;
}

/// Multiplies one or two operands, and sums over every label that is not in `output`.
Labelled sum_product(const std::vector<Labelled>& operands, const Labels& output) {
  std::map<int, IndexExpr> sizes;
  Labels summed;
  for (const Labelled& operand : operands) {
    for (const auto& [label, size] : llvm::zip(operand.labels, operand.array.shape())) {
      const auto [entry, is_new] = sizes.emplace(label, size);
      const bool stretches =
          entry->second == 1 || size == 1 || !check_equal(operand.array.builder(), entry->second, size);
      if (stretches) entry->second = broadcast_shapes({entry->second}, {size})[0];
      if (is_new && !llvm::is_contained(output, label)) summed.push_back(label);
    }
  }
  std::map<int, IndexExpr> variables;
  const auto lay_out = [&](const Labels& labels, Shape (*variables_of)(const Shape&)) {
    Shape shape;
    for (const int label : labels) {
      require(sizes.contains(label) && llvm::count(labels, label) == 1, "the output has an unknown or repeated label");
      shape.push_back(sizes[label]);
    }
    for (const auto& [label, variable] : llvm::zip(labels, variables_of(shape))) variables[label] = variable;
    return shape;
  };
  const Shape shape = lay_out(output, axes_of);
  const Shape extents = lay_out(summed, reduction_axes_of);
  const auto access = [&](const Labelled& operand) {
    Shape index;
    for (const int label : operand.labels) index.push_back(variables[label]);
    return Access{broadcast_index(index, operand.array.shape())};
  };

  const Labelled& a = operands.front();
  const Labelled& b = operands.back();
  if (operands.size() == 2) return {contract(a.array, b.array, shape, extents, access(a), access(b)), output};
  if (summed.empty()) return {a.array.view(shape, access(a)), output};
  return {a.array.reduce(ScalarOp::Add, shape, extents, access(a)), output};
}

/// The labels of the first two operands that the output or a later operand still needs.
Labels still_needed(const std::vector<Labelled>& operands, const Labels& output) {
  Labels needed;
  for (const int label : llvm::concat<const int>(operands[0].labels, operands[1].labels)) {
    const auto has_label = [&](const Labelled& operand) { return llvm::is_contained(operand.labels, label); };
    const bool used = llvm::is_contained(output, label) || llvm::any_of(llvm::drop_begin(operands, 2), has_label);
    if (used && !llvm::is_contained(needed, label)) needed.push_back(label);
  }
  return needed;
}

/// As [batch, n, n].
Array square_matrices(const Array& x) {
  require(x.rank() >= 2 && x.size(-1) == x.size(-2), *x.value(), " does not hold square matrices");
  return x.reshape({element_count(part(x.shape(), 0, x.rank() - 2)), x.size(-1), x.size(-1)});
}

/// Clears one column but for its pivot, with partial pivoting. Gives the matrices and the signed pivots.
std::pair<Array, Array> eliminate(const Array& matrices, const IndexExpr& step) {
  const Array row = matrices.positions(1);
  const Array diagonal = number_like(row, step);
  const Array candidates = where(less(row, diagonal), -1, matrices.slice(2, step, 1).map(ScalarOp::Abs));
  const Array best = arg_extreme(ScalarOp::Max, candidates, 1);
  const Array source = where(equal(row, diagonal), best, where(equal(row, best), diagonal, row));
  const Array swapped = take_along(matrices, source.broadcast(matrices.shape()), 1);
  const Array pivot_row = swapped.slice(1, step, 1);
  const Array pivot = pivot_row.slice(2, step, 1);
  const Array factors = where(~equal(diagonal, row) & ~equal(pivot, 0), swapped.slice(2, step, 1) / pivot, 0);
  return {swapped - factors * pivot_row, where(equal(best, diagonal), pivot, -pivot)};
}

/// Gauss-Jordan elimination on [batch, n, n or more]. Gives the matrices, now diagonal, and their determinants.
Arrays diagonalize(const Array& x) {
  const Arrays initial = {x, x.like(1).broadcast({x.size(0), 1, 1})};
  return x.with(x.builder().loop(x.size(1), values_of(initial), [&](const IndexExpr& step, const Values& carried) {
    const auto [matrices, pivots] = eliminate(x.with(carried[0]), step);
    return values_of({matrices, x.with(carried[1]) * pivots});
  }));
}

}  // namespace

Array matmul(const Array& a, const Array& b, bool transpose_a, bool transpose_b) {
  require(a.rank() > 0 && b.rank() > 0, "a matrix product takes no scalars");
  const bool has_rows = a.rank() > 1;
  const bool has_columns = b.rank() > 1;
  const IndexExpr& depth = a.size(transpose_a ? -2 : -1);
  require(check_equal(a.builder(), depth, b.size(transpose_b || !has_columns ? -1 : -2)), "cannot multiply ",
          *a.value(), " by ", *b.value());

  Shape a_batch = part(a.shape(), 0, std::max(a.rank() - 2, 0));
  Shape b_batch = part(b.shape(), 0, std::max(b.rank() - 2, 0));
  reconcile(a.builder(), a_batch, b_batch);
  Shape shape = broadcast_shapes(a_batch, b_batch);
  const int batch_axes = static_cast<int>(shape.size());
  if (has_rows) shape.push_back(a.size(transpose_a ? -1 : -2));
  if (has_columns) shape.push_back(b.size(transpose_b ? -2 : -1));

  const Shape i = axes_of(shape);
  const auto access = [&](const Shape& batch, const Shape& own_axis, bool depth_first) {
    const Shape r = reduction_axes_of({depth});
    const Shape matrix = depth_first ? joined({r, own_axis}) : joined({own_axis, r});
    return Access{joined({broadcast_index(part(i, 0, batch_axes), batch), matrix})};
  };
  return contract(a, b, shape, {depth}, access(a_batch, has_rows ? Shape{i[batch_axes]} : Shape{}, transpose_a),
                  access(b_batch, has_columns ? Shape{i.back()} : Shape{}, !transpose_b));
}

Array einsum(llvm::StringRef equation, const Arrays& operands) {
  std::string compact = equation.str();
  std::erase(compact, ' ');
  const auto [left, right] = llvm::StringRef(compact).split("->");
  llvm::SmallVector<llvm::StringRef> terms;
  left.split(terms, ',');
  require(terms.size() == operands.size(), "the equation has ", terms.size(), " terms for ", operands.size(),
          " inputs");

  std::vector<Labelled> pending;
  int widest_ellipsis = 0;
  for (const auto& [term, operand] : llvm::zip(terms, operands)) {
    const int ellipsis_axes = operand.rank() - static_cast<int>(llvm::count_if(term, llvm::isAlpha));
    pending.push_back({operand, parse_labels(term, ellipsis_axes)});
    require(std::ssize(pending.back().labels) == operand.rank(), "'", term, "' does not fit ", *operand.value());
    widest_ellipsis = std::max(widest_ellipsis, ellipsis_axes);
  }
  const Labels output = left.size() < compact.size() ? parse_labels(right, widest_ellipsis) : implicit_output(pending);
  while (pending.size() > 2) {
    pending[1] = sum_product({pending[0], pending[1]}, still_needed(pending, output));
    pending.erase(pending.begin());
  }
  return sum_product(pending, output).array;
}

Array determinant(const Array& x) {
  const Array determinants = diagonalize(square_matrices(x))[1];
  return determinants.reshape(part(x.shape(), 0, x.rank() - 2));
}

Array inverse(const Array& x) {
  const Array matrices = square_matrices(x);
  const IndexExpr& order = x.size(-1);
  const Array both = diagonalize(concat({matrices, eye(x.like(1), {order, order}).broadcast(matrices.shape())}, 2))[0];
  const Shape column = {both.size(0), order, 1}, i = axes_of(column);
  const Array pivots = both.view(column, {{i[0], i[1], i[1]}});
  return (both.slice(2, order, order) / pivots).reshape(x.shape());
}

Array cholesky(const Array& x) {
  const auto next_column = [&](const IndexExpr& step, const Values& carried) {
    const Array rest = x.with(carried[0]), whole = rest.slice(2, step, 1), row = rest.positions(1);
    const Array scaled = whole / whole.slice(1, step, 1).map(ScalarOp::Sqrt);
    const Array column = where(less(row, number_like(row, step)), 0, scaled);
    return values_of({rest - column * column.transpose({0, 2, 1}), column.pick(2, 0)});
  };
  const Value matrices = square_matrices(x).value();
  return x.with(x.builder().loop(x.size(-1), {matrices}, next_column)[1]).move_axis(0, 2).reshape(x.shape());
}

Array triangle(const Array& x, const Array& diagonal, bool upper) {
  const Shape matrix = {x.size(-2), x.size(-1)}, i = axes_of(matrix);
  const Array own = x.iota(DType::I64, matrix, i[1] - i[0]);
  return where(upper ? less_equal(diagonal, own) : less_equal(own, diagonal), x, 0);
}

Array eye(const Array& one, const Shape& shape, int64_t diagonal) {
  require(shape.size() == 2, "[", join(shape), "] is not the shape of a matrix");
  const Shape i = axes_of(shape);
  Access access;
  access.keep_within(i[1] - i[0] - diagonal, 1);
  return one.view(shape, access);
}

}  // namespace ingot::frontend
