#include "frontend/ops/svm.h"

#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/tables.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

// LIBSVM's stopping rule, which is loose enough to show in the results.
constexpr int64_t kMaxSweeps = 100;
constexpr double kTolerance = 0.005;

/// [classes, classes, rows]: for class i against j, what `first` has for their pair if i < j, what `second` has if
/// i > j, and 0 otherwise.
Array against(const Array& first, const Array& second, int64_t classes) {
  const int64_t pairs = first.size(1).constant();
  Ints entries(classes * classes, 2 * pairs);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      entries[i * classes + j] = pair;
      entries[j * classes + i] = pairs + pair;
    }
  }
  const Array all = concat({first, second, first.like(0).broadcast({first.size(0), 1})}, 1).transpose({1, 0});
  return take(all, integer_table(first, entries).reshape({classes, classes}), 0);
}

/// Minimizes p'Qp along each class in turn, keeping the sum of p at 1. `slope` is Qp.
Array sweep(const Array& q, const Array& start, const Array& slope) {
  const auto along_class = [&](const IndexExpr& k, const Values& carried) {
    const Array p = q.with(carried[0]);
    const Array qp = q.with(carried[1]);
    const Array row = q.pick(0, k);
    const Array value = (p * qp).sum({0}, false);
    const Array gap = value - qp.pick(0, k);
    const Array step = gap / row.pick(0, k);
    const Array positions = p.positions(0);
    const Array moved = where(equal(positions, number_like(positions, k)), p + step, p);
    const Array total = step + 1;
    return values_of({moved / total, (qp + step * row) / total});
  };
  return q.with(q.builder().loop(q.size(0), values_of({start, slope}), along_class)[0]);
}

}  // namespace

Array kernel_matrix(const SvmKernel& kernel, const Array& x, const Array& vectors) {
  using enum SvmKernel::Kind;
  if (kernel.kind == Radial) {
    // Expanding the square into a product of matrices would cancel digits when the features are far from 0.
    const Array difference = x.unsqueeze(1) - vectors;
    return ((difference * difference).sum({2}, false) * -kernel.gamma).map(Exp);
  }
  const Array products = matmul(x, vectors, false, true);
  if (kernel.kind == Linear) return products;
  const Array scaled = products * kernel.gamma + kernel.offset;
  return kernel.kind == Polynomial ? combine(Pow, scaled, kernel.degree) : scaled.map(Tanh);
}

Array pair_scores(const Array& kernels, const Array& coefficients, const Ints& vectors_per_class) {
  const int64_t classes = std::ssize(vectors_per_class);
  Budget::spend(Budget::Bytes, classes * classes * size_of(DType::I64));
  Arrays shares;
  int64_t start = 0;
  for (const int64_t count : vectors_per_class) {
    const Array own = kernels.slice(1, start, count);
    shares.push_back(matmul(own, coefficients.slice(1, start, count), false, true));
    start += count;
  }
  Ints of_first;
  Ints of_second;
  for (int64_t i = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j) {
      of_first.push_back(i * (classes - 1) + j - 1);
      of_second.push_back(j * (classes - 1) + i);
    }
  }
  const Array all = concat(shares, 1);
  const Array first = take(all, integer_table(all, of_first), 1);
  return first + take(all, integer_table(all, of_second), 1);
}

Array pair_wins(const Array& scores, int64_t classes) {
  const Array won = less(0, scores).cast(scores.dtype());
  return against(won, 1 - won, classes).sum({1}, false).transpose({1, 0});
}

// The second method of Wu, Lin and Weng, "Probability estimates for multi-class classification by pairwise coupling".
Array couple_pairs(const Array& probabilities, int64_t classes) {
  const Array wins = against(probabilities, 1 - probabilities, classes);
  const Array losses = wins.transpose({1, 0, 2});
  const Array rows = wins.positions(0);
  const Array diagonal = equal(rows, wins.positions(1));
  const Array squares = (losses * losses).sum({1});
  const Array q = where(diagonal, squares, -(wins * losses));
  const auto improve = [&](const IndexExpr&, const Values& carried) {
    const Array p = q.with(carried[1]);
    const Array slope = (q * p).sum({1}, false);
    const Array error = (slope - (p * slope).sum({0})).map(Abs).reduce(Max, {0}, false);
    const Array unsettled = less_equal(kTolerance / static_cast<double>(classes), error);
    const Array next = where(unsettled, sweep(q, p, slope), p);
    return values_of({unsettled.reduce(Max, {0}, false), next});
  };
  const Array even = q.like(1 / static_cast<double>(classes)).broadcast(part(q.shape(), 1));
  const Values initial = {q.builder().scalar(DType::Bool, 1), even.value()};
  return q.with(q.builder().loop(kMaxSweeps, initial, improve, /*conditional=*/true)[1]).transpose({1, 0});
}

}  // namespace ingot::frontend
