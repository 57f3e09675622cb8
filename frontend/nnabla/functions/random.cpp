// Functions that draw random numbers from the model's seed.
#include "frontend/ops/random.h"

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;

Array draws(Call& call, const Shape& shape, DType dtype = DType::F32) {
  return random_uniform(call.key(), dtype, shape);
}

Array uniform(Call& call) {
  return draws(call, call.shape()) * (call.real("high") - call.real("low")) + call.real("low");
}

Array integers(Call& call) {
  const double low = call.real("low"), count = call.real("high") - low;
  require(count > 0, "the range is empty");
  return ((draws(call, call.shape(), DType::F64) * count).map(Floor) + low).cast(DType::I64);
}

Array normal(Call& call) {
  return random_normal(call.key(), DType::F32, call.shape()) * call.real("sigma", 1) + call.real("mu");
}

Array binomial(Call& call) {
  const Array trials = draws(call, joined({{call.count("n")}, call.shape()}));
  return less(trials, call.real("p")).cast(DType::F32).sum({0}, /*keep_axes=*/false);
}

/// nnabla's dropout has no mode for testing. A network for inference leaves it out.
Array dropout(Call& call) {
  const Array x = call[0];
  const double rate = call.real("p");
  require(rate >= 0 && rate < 1, "the rate is not from 0 up to 1");
  call.ignore({"seed"});
  if (rate == 0) return x;
  const Array kept = less_equal(rate, draws(call, x.shape()));
  return where(kept, x * (1 / (1 - rate)), 0);
}

Array choice(Call& call) {
  const Array x = call[0], weights = call[1];
  require(call.flag("replace"), "drawing without replacement is not supported");
  require_shape(weights, x.shape(), "the tensor of weights");
  const int last = resolve_axis(-1, x.rank());
  const Shape each = call.shape().empty() ? Shape{1} : call.shape();
  const Array logits = to_matrix(weights, last).map(Log);
  const Array drawn = random_categories(call.key(), logits, element_count(each).constant());
  return take_along(to_matrix(x, last), drawn, 1).reshape(joined({part(x.shape(), 0, last), each}));
}

/// One whole number below `count` for each sample, in a shape that broadcasts against x.
Array per_sample(Call& call, const Array& x, const IndexExpr& count) {
  const Array unit = draws(call, part(x.shape(), 0, call.axis("base_axis")), DType::F64);
  return (unit * number_like(unit, count)).cast(DType::I64).along(0, x.rank());
}

Array crop(Call& call) {
  Array x = call[0];
  const Shape kept = call.shape();
  for (int k = 0, axis = x.rank() - static_cast<int>(kept.size()); k < std::ssize(kept); ++k, ++axis) {
    require(axis >= 0 && at_most(kept[k], x.size(axis)), "the crop is larger than the input");
    const Array first = x.slice(axis, 0, kept[k]), start = per_sample(call, x, x.size(axis) - kept[k] + 1);
    x = take_along(x, (start + first.positions(axis)).broadcast(first.shape()), axis);
  }
  return x;
}

Array flip(Call& call) {
  Array x = call[0];
  for (const int64_t axis : call.axes()) {
    const Array flips = equal(per_sample(call, x, 2), 1);
    x = where(flips, x.flip(static_cast<int>(axis)), x);
  }
  return x;
}

}  // namespace

Functions random_functions() {
  return {
      {"Dropout", dropout}, {"Rand", uniform},        {"RandBinomial", binomial}, {"Randint", integers},
      {"Randn", normal},    {"RandomChoice", choice}, {"RandomCrop", crop},       {"RandomFlip", flip},
  };
}

}  // namespace ingot::frontend::nnabla
