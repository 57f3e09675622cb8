// A QDQ model dequantizes before every operator, and quantizes after it. Quantizing keeps the order of numbers, so it
// can come before whatever only moves or picks them. There it often cancels the dequantizing.
#include <algorithm>
#include <cmath>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// Real numbers, and the codes that they are or become.
struct Conversion {
  Value from;
  DType dtype;
  Quantization quantization;
};

/// If x is `op` of something and one number, x becomes that something.
std::optional<double> peel(Value& x, ScalarOp op) {
  const Node* node = made_by(x, op);
  const Tensor* number = node ? constant_in(node->inputs[1]) : nullptr;
  if (!number || !number->shape().empty()) return std::nullopt;
  x = node->inputs[0];
  return number->as_double();
}

bool peel(Value& x, ScalarOp op, DType dtype) {
  if (!made_by(x, op) || x->dtype != dtype) return false;
  x = x->node->inputs[0];
  return true;
}

/// Within these scales, no code overflows or loses bits as a float.
std::optional<Conversion> if_usual(Value from, DType dtype, std::optional<double> scale, double zero_point) {
  const bool usual = is_integer(dtype) && !is_narrow(dtype) && size_of(dtype) <= 2 && scale > 1e-30 && scale < 1e30 &&
                     std::abs(zero_point) <= UINT16_MAX && zero_point == std::floor(zero_point);
  if (!usual) return std::nullopt;
  return Conversion{from, dtype, {static_cast<float>(scale.value_or(1)), static_cast<int64_t>(zero_point)}};
}

std::optional<Conversion> quantizing(Value x) {
  const DType dtype = x->dtype;
  if (!peel(x, Cast, dtype)) return std::nullopt;
  const double zero_point = peel(x, Add).value_or(0);
  if (!peel(x, Round, DType::F32)) return std::nullopt;
  const std::optional<double> scale = peel(x, Div);
  return if_usual(x, dtype, scale, zero_point);
}

std::optional<Conversion> dequantizing(Value x) {
  const std::optional<double> scale = peel(x, Mul);
  if (!peel(x, Cast, DType::F32)) return std::nullopt;
  const double zero_point = peel(x, Sub).value_or(0);
  return peel(x, Cast, DType::I32) ? if_usual(x, x->dtype, scale, zero_point) : std::nullopt;
}

/// The operands whose elements a node only passes on.
Values passed_on(const Node* node) {
  if (!node) return {};
  if (node->op == Op::Concat) return node->inputs;
  const bool picks = node->op == Op::Reduce && (node->scalar == Max || node->scalar == Min);
  return picks || node->op == Op::View || node->op == Op::Gather ? Values{node->inputs[0]} : Values{};
}

class Hoister {
 public:
  Hoister(Builder& b, const Conversion& wanted) : b_(b), wanted_(wanted) {}

  /// Null unless all of x comes from quantized numbers. Others may be NaN, which has no place in the order.
  Value codes_of(Value x) {
    if (const auto done = codes_.find(x); done != codes_.end()) return done->second;
    if (const std::optional<Conversion> source = dequantizing(x)) {
      const bool same = source->dtype == wanted_.dtype && source->quantization == wanted_.quantization;
      return codes_[x] = same ? source->from : quantize(x);
    }
    Values operands = passed_on(x->node);
    for (Value& operand : operands) operand = codes_of(operand);
    if (operands.empty() || std::ranges::count(operands, nullptr) > 0) return codes_[x] = nullptr;
    Node moved{*x->node, x->node->inputs, {}, {}, x->node->sources};
    std::ranges::copy(operands, moved.inputs.begin());
    if (moved.op == Op::View) {
      const std::optional<Tensor> fill = Constants().value_of(quantize(b_.constant(moved.tensor)));
      moved.tensor = fill && !moved.accesses[0].guard.empty() ? *fill : Tensor(wanted_.dtype, {});
    }
    return codes_[x] = b_.append(std::move(moved), {{wanted_.dtype, x->shape}}).result();
  }

 private:
  Value quantize(Value x) const {
    const Value steps = b_.map(Round, {b_.div(x, b_.like(x, wanted_.quantization.scale))});
    return b_.cast(b_.add(steps, b_.like(x, static_cast<double>(wanted_.quantization.zero_point))), wanted_.dtype);
  }

  Builder& b_;
  const Conversion& wanted_;
  std::unordered_map<Value, Value> codes_;
};

}  // namespace

void keep_quantized(Graph& graph) {
  rewrite(graph, [](Builder& b, const Node& node) -> Values {
    const std::optional<Conversion> wanted = node.op == Op::Map ? quantizing(node.result()) : std::nullopt;
    const Value codes = wanted ? Hoister(b, *wanted).codes_of(wanted->from) : nullptr;
    return codes ? Values{codes} : Values{};
  });
}

}  // namespace ingot
