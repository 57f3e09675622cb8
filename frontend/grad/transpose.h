// The transpose of reading a tensor: each element gets the sum of a term over the points that read it.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// A tensor of `shape` is read through `access` at each point of `domain`. Here, all accesses use `axes_of(domain)`.
struct Reading {
  Shape shape;
  Shape domain;
  Access access;
};

/// Outside its guard, it is zero.
struct Factor {
  Array array;
  Access access;
};

/// The term is the product of one or two factors. That takes a view, a reduction or a contraction, or else a scatter.
Array sum_products(const Reading& read, const std::vector<Factor>& factors);

/// `term` gets the factors as arrays of one shape, and must give zero where the first of them is zero.
Array sum_terms(const Reading& read, const std::vector<Factor>& factors,
                const std::function<Array(const Arrays&)>& term);

/// The transpose of broadcasting.
Array sum_to(const Array& x, const Shape& shape);

inline Array zeros(const Array& like, const Shape& shape) { return like.like(0).broadcast(shape); }

}  // namespace ingot::frontend
