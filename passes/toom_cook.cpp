#include "passes/toom_cook.h"

#include <array>
#include <cmath>
#include <span>

namespace ingot {
namespace {

using Row = std::vector<double>;

// The last point is always infinity. Powers of two keep the inputs' and outputs' matrices exact in floats.
constexpr std::array<double, kMostPoints - 1> kPoints = {0, 1, -1, 0.5, -2, 2, -0.5};

Row powers(double point, int64_t count, double scale) {
  Row row;
  while (std::ssize(row) < count) row.push_back(scale * std::pow(point, row.size()));
  return row;
}

Row highest_power(int64_t count) {
  Row row(count);
  row.back() = 1;
  return row;
}

// The coefficients, lowest first, of the polynomial that is zero at all points but the one left out.
Row with_roots(std::span<const double> points, double left_out) {
  Row row(points.size() + 1);
  row[0] = 1;
  for (const double root : points) {
    if (root == left_out) continue;
    for (size_t k = row.size(); k-- > 0;) row[k] = (k > 0 ? row[k - 1] : 0) - root * row[k];
  }
  return row;
}

}  // namespace

ToomCook toom_cook(int64_t outputs, int64_t taps) {
  const std::span<const double> points(kPoints.data(), outputs + taps - 2);
  ToomCook made;
  for (const double point : points) {
    double height = 1;
    for (const double other : points) height *= other == point ? 1 : point - other;
    made.inputs.push_back(with_roots(points, point));
    made.taps.push_back(powers(point, taps, 1 / height));
    made.outputs.push_back(powers(point, outputs, 1));
  }
  made.inputs.push_back(with_roots(points, INFINITY));
  made.taps.push_back(highest_power(taps));
  made.outputs.push_back(highest_power(outputs));
  return made;
}

Matrix kronecker(const Matrix& a, const Matrix& b) {
  Matrix product;
  for (const Row& outer : a) {
    for (const Row& inner : b) {
      Row& row = product.emplace_back();
      for (const double x : outer) {
        for (const double y : inner) row.push_back(x * y);
      }
    }
  }
  return product;
}

}  // namespace ingot
