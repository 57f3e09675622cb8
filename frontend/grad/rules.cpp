#include "frontend/grad/rules.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "frontend/grad/inverse.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// The axes of a node's result, followed by those that it reduces.
Shape domain_of(const Site& site) { return joined({site.y.shape(), site.node.extents}); }

Access in_domain(const Site& site, const Access& access) {
  return access.substitute(bind('r', part(axes_of(domain_of(site)), site.y.rank())));
}

Reading read_of(const Site& site, size_t operand) {
  return {site.x(operand).shape(), domain_of(site), in_domain(site, site.node.accesses[operand])};
}

Factor of_result(const Array& x) { return {x, {axes_of(x.shape())}}; }

/// The gradient of a slice covers only the slice, so that those of a split can be joined rather than added.
Share view_gradient(const Site& site) {
  Products products = products_of(site, 0);
  for (auto [axis, index, extent] : llvm::enumerate(products.read.access.index, products.read.shape)) {
    const Interval range = index.range();
    if (!extent.is_constant() || range.lo < 0 || range.hi >= extent.constant() ||
        range.hi - range.lo + 1 == extent.constant())
      continue;
    index = index - range.lo;
    extent = range.hi - range.lo + 1;
    return {products.sum(), static_cast<int>(axis), range.lo};
  }
  return {products.sum()};
}

Array roll_gradient(const Site& site) {
  Shape shifts = site.node.indices;
  for (IndexExpr& shift : shifts) shift = -shift;
  return site.g.with(site.g.builder().roll(site.g.value(), shifts));
}

Array concat_gradient(const Site& site, size_t operand) {
  const int axis = site.node.axis;
  IndexExpr start;
  for (size_t k = 0; k < operand; ++k) start = start + site.x(k).size(axis);
  return site.g.slice(axis, start, site.x(operand).size(axis));
}

/// A product as that of its factors other than 0, and the number of those that are 0.
struct Product {
  Array rest, zeros;

  static Product of(const Array& x) { return {where(equal(x, 0), 1, x), equal(x, 0).cast(x.dtype())}; }
  /// What all the factors but x multiply to.
  Array without(const Array& x) const {
    const Product own = of(x);
    return where(equal(zeros, own.zeros), rest / own.rest, 0);
  }
};

Array product_gradient(const Site& site) {
  const Node& node = site.node;
  const Product each = Product::of(site.x(0));
  const Reading read = read_of(site, 0);
  return sum_terms(read,
                   {of_result(site.g),
                    of_result(each.rest.reduce(Mul, site.y.shape(), node.extents, node.accesses[0])),
                    of_result(each.zeros.reduce(Add, site.y.shape(), node.extents, node.accesses[0])),
                    {site.x(0), read.access}},
                   [](const Arrays& at) { return times(at[0], Product{at[1], at[2]}.without(at[3])); });
}

Array extremum_gradient(const Site& site) {
  const Reading read = read_of(site, 0);
  const Array &g = site.g, x = site.x(0);
  const Ints reduced = axis_range(g.rank(), std::ssize(read.domain));
  // Padding is NaN, which equals nothing.
  const Array hit = equal(x.view(read.domain, read.access, Tensor::scalar(x.dtype(), NAN)),
                          site.y.along(0, static_cast<int>(read.domain.size())));
  const auto where_equal = [](const Arrays& at) { return where(equal(at[1], at[2]), at[0], 0); };
  if (site.node.ties == Ties::Share) {
    const Array count = hit.cast(g.dtype()).sum(reduced, /*keep_axes=*/false);
    return sum_terms(read, {of_result(g / count), of_result(site.y), {x, read.access}}, where_equal);
  }
  const Shape& extents = site.node.extents;
  const DType dtype = max_elements(extents) <= 1 << 24 ? DType::F32 : DType::F64;
  const Array taps = x.iota(dtype, extents, flatten(axes_of(extents), extents));
  const bool first = site.node.ties == Ties::First;
  const Array winner = where(hit, taps, first ? HUGE_VAL : -1).reduce(first ? Min : Max, reduced, /*keep_axes=*/false);
  return sum_terms(read, {of_result(g), of_result(winner), {taps, {part(axes_of(read.domain), g.rank())}}},
                   where_equal);
}

Values indices_of(const Node& node) { return {node.inputs.end() - std::ssize(node.extents), node.inputs.end()}; }

/// At the places where the node gathers or scatters.
Array scatter_as(const Node& node, ScalarOp op, const Array& x, const Array& updates) {
  return x.with(x.builder().scatter(op, x.value(), updates.value(), indices_of(node), node.extents, node.accesses[0]));
}

Array gather_updated(const Site& scatter, const Array& x) {
  const Node& node = scatter.node;
  if (node.extents.empty()) return x.view(scatter.x(1).shape(), node.accesses[0]);
  return x.gather(x.with(indices_of(node)), scatter.x(1).shape(), node.extents, node.accesses[0]);
}

Array gather_gradient(const Site& site) {
  if (site.node.extents.empty()) return products_of(site, 0).sum();
  return scatter_as(site.node, Add, zeros(site.g, site.x(0).shape()), site.g);
}

bool writes_each_once(const Site& scatter) {
  const Shape& domain = scatter.x(1).shape();
  if (max_elements(domain) <= 1 || max_elements(scatter.y.shape()) == 0) return true;
  if (!scatter.node.extents.empty()) return false;
  const std::optional<Inverse> inverse = invert(scatter.node.accesses[0], domain, scatter.y.shape());
  return inverse && inverse->extents.empty();
}

/// Of several updates to one element, only the last counts.
Array replacement_gradient(const Site& site, size_t operand) {
  const Shape& domain = site.x(1).shape();
  if (operand == 0) return scatter_as(site.node, Replace, site.g, zeros(site.g, domain));
  const Array taken = gather_updated(site, site.g);
  if (writes_each_once(site)) return taken;
  const Array numbers = taken.iota(DType::I64, domain, flatten(axes_of(domain), domain));
  const Array last = scatter_as(site.node, Replace, zeros(numbers, site.y.shape()), numbers);
  return where(equal(gather_updated(site, last), numbers), taken, 0);
}

Array scatter_gradient(const Site& site, size_t operand) {
  const Node& node = site.node;
  if (node.scalar == Replace) return replacement_gradient(site, operand);
  const auto beside_operand = [&](const Array& x) { return operand == 0 ? x : gather_updated(site, x); };
  if (node.scalar == Add) return beside_operand(site.g);
  if (node.scalar == Mul) {
    const Product before = Product::of(site.x(0)), updates = Product::of(site.x(1));
    const Array rest = beside_operand(scatter_as(node, Mul, before.rest, updates.rest));
    const Array count = beside_operand(scatter_as(node, Add, before.zeros, updates.zeros));
    return times(beside_operand(site.g), Product{rest, count}.without(site.x(operand)));
  }
  const Arrays hits = {equal(site.x(0), site.y), equal(site.x(1), gather_updated(site, site.y))};
  const Array count = scatter_as(node, Add, hits[0].cast(site.g.dtype()), hits[1].cast(site.g.dtype()));
  return where(hits[operand], beside_operand(site.g / count), 0);
}

/// s[k] = g[k] + onward[k + 1] * s[k + 1], along the axis.
Array running_back(const Array& g, const Array& onward, int axis) {
  if (max_elements(g.shape()) == 0) return g;
  const IndexExpr& length = g.size(axis);
  const auto body = [&](const IndexExpr& trip, const Values& carried) {
    const Array sum = g.pick(axis, length - 1 - trip) + g.with(carried[0]);
    return values_of({times(sum, onward.pick(axis, length - 1 - trip)), sum});
  };
  const Array start = zeros(g, joined({part(g.shape(), 0, axis), part(g.shape(), axis + 1)}));
  return g.with(g.builder().loop(length, {start.value()}, body)[1]).move_axis(0, axis).flip(axis);
}

/// The latest of equal values counts as the extreme one.
Array cumulate_gradient(const Site& site) {
  const int axis = site.node.axis;
  const ScalarOp op = site.node.scalar;
  const Array &g = site.g, x = site.x(0);
  if (op == Add) return g.with(g.builder().cumulate(Add, g.flip(axis).value(), axis)).flip(axis);
  if (op != Mul) return where(equal(x, site.y), running_back(g, (~equal(x, site.y)).cast(g.dtype()), axis), 0);
  Access before{axes_of(x.shape())};
  before.index[axis] = before.index[axis] - 1;
  before.keep_if(before.index[axis]);
  return times(running_back(g, x, axis), site.y.view(x.shape(), before, identity_of(Mul, x.dtype())));
}

Array whole_gradient(const Site& site, size_t operand) {
  const ScalarOp op = site.node.scalar;
  switch (site.node.op) {
    case Op::Roll: return roll_gradient(site);
    case Op::Concat: return concat_gradient(site, operand);
    case Op::Map: return sum_to(map_gradient(site, operand), site.x(operand).shape());
    case Op::Reduce:
      return op == Add ? products_of(site, 0).sum() : op == Mul ? product_gradient(site) : extremum_gradient(site);
    case Op::Contract: return products_of(site, operand).sum();
    case Op::Gather: return gather_gradient(site);
    case Op::Scatter: return scatter_gradient(site, operand);
    case Op::Cumulate: return cumulate_gradient(site);
    default: fail("`", name_of(site.node.op), "` has no gradient");
  }
}

}  // namespace

Share operand_gradient(const Site& site, size_t operand) {
  return site.node.op == Op::View ? view_gradient(site) : Share{whole_gradient(site, operand)};
}

Products products_of(const Site& site, size_t operand) {
  Products products{read_of(site, operand), {of_result(site.g)}, site.selected};
  if (site.node.op == Op::Contract)
    products.factors.push_back({site.x(1 - operand), read_of(site, 1 - operand).access});
  return products;
}

// A contraction cannot let zero win, so the elements that meet only zeros are cleared beforehand.
Array Products::sum() const {
  const Factor &g = factors.front(), &other = factors.back();
  const Tensor* known = constant_in(other.array.value());
  if (!selected || factors.size() == 1 || (known && known->all_finite())) return sum_products(read, factors);
  const Array met = sum_products({other.array.shape(), read.domain, other.access}, {{g.array.map(Abs), g.access}});
  return sum_products(read, {g, {where(equal(met, 0), 0, other.array), other.access}});
}

}  // namespace ingot::frontend
