// Branches, loops and resource variables.
#include <llvm/ADT/STLExtras.h>

#include "frontend/ops/size_checks.h"
#include "frontend/tflite/operator_table.h"
#include "ir/limits.h"

namespace ingot::frontend::tflite {
namespace {

/// A loop whose condition does not bound it ends here at the latest.
constexpr int64_t kMaxTrips = INT32_MAX;

int64_t subgraph_of(const Call& call, size_t k) {
  require(k < call.op.subgraphs.size(), "its options, which name its subgraphs, are missing");
  return call.op.subgraphs[k];
}

Value as_condition(Builder& builder, const Data& data) {
  require(data.size() == 1 && tensor_in(data[0])->dtype == DType::Bool, "a condition must be one bool");
  return builder.reshape(tensor_in(data[0]), {});
}

Results branch(const Call& call) {
  Importer& importer = call.importer;
  const Value condition = as_condition(call.builder(), {call.datum(0)});
  const Data inputs = call.data(1);
  if (const std::optional<Tensor> decided = importer.integers.constant(condition))
    return importer.run(subgraph_of(call, decided->as_int() != 0 ? 0 : 1), inputs);
  const auto side = [&](size_t k) {
    Values values;
    for (const Datum& datum : importer.run(subgraph_of(call, k), inputs)) values.push_back(tensor_in(datum));
    return values;
  };
  const Values results = importer.branch(call.op, condition, [&] { return side(0); }, [&] { return side(1); });
  return Data(results.begin(), results.end());
}

/// A WHILE carries everything that its body uses. Only what changes is carried here, and counters are known from the
/// trip, so that weights stay constants and indices need no checks.
class Loop {
 public:
  explicit Loop(const Call& call)
      : call_(call), importer_(call.importer), body_(importer_.subgraph(subgraph_of(call, 1))), initial_(call.data()) {
    require(body_.inputs.size() == initial_.size() && body_.outputs.size() == initial_.size(),
            "its body must take and give as many tensors as it does");
    for (size_t k = 0; k < initial_.size(); ++k) {
      if (body_.inputs[k] == body_.outputs[k]) continue;
      changing_.push_back(k);
      note_counter(k);
    }
  }

  Data run() {
    const IndexExpr trips = bound();
    Values initial = {condition(initial_)}, results;
    for (const size_t k : changing_) initial.push_back(tensor_in(initial_[k]));
    importer_.variables.within(call_.op, [&](const Names& variables) {
      llvm::append_range(initial, importer_.variables.read(variables));
      const auto body = [&](const IndexExpr& trip, const Values& carried) {
        importer_.variables.write(variables, carried);
        Values next = step(trips == kMaxTrips ? with(carried) : counted(with(carried), trip));
        llvm::append_range(next, importer_.variables.read(variables));
        return next;
      };
      results = call_.builder().loop(trips, initial, body, /*conditional=*/true);
      importer_.variables.write(variables, results);
    });
    return with(results);
  }

 private:
  struct Counter {
    IndexExpr start;
    int64_t step;
  };

  void note_counter(size_t k) {
    const auto makes = [&](const OperatorDef& op) { return op.type == "ADD" && op.outputs == Ints{body_.outputs[k]}; };
    const auto op = std::ranges::find_if(body_.operators, makes);
    if (op == body_.operators.end() || op->inputs.size() != 2 || op->inputs[0] != body_.inputs[k] || op->inputs[1] < 0)
      return;
    const std::optional<Tensor>& step = body_.tensors[op->inputs[1]].data;
    const std::optional<Shape> start = importer_.integers.known(tensor_in(initial_[k]));
    const bool plain = Call(importer_, call_.frame(), *op).options<flat::Add>().activation() == 0;
    if (plain && step && step->size() == 1 && is_integer(step->dtype()) && size_of(step->dtype()) >= 4 && start &&
        start->size() == 1)
      counters_[k] = {start->front(), step->as_int()};
  }

  /// The carried values follow the condition.
  Data with(const Values& carried) const {
    Data data = initial_;
    for (size_t k = 0; k < changing_.size(); ++k) data[changing_[k]] = carried[k + 1];
    return data;
  }

  Data counted(Data data, const IndexExpr& trip) const {
    for (const auto& [k, counter] : counters_) {
      const Value carried = tensor_in(data[k]);
      data[k] = call_.builder().iota(carried->dtype, carried->shape, counter.start + trip * counter.step);
    }
    return data;
  }

  Value condition(const Data& data) const {
    return as_condition(call_.builder(), importer_.run(subgraph_of(call_, 0), data));
  }

  Values step(const Data& data) const {
    Data next = importer_.run(subgraph_of(call_, 1), data);
    Values values = {nullptr};
    for (const size_t k : changing_) {
      const Array value(call_.builder(), tensor_in(next[k]));
      next[k] =
          values.emplace_back(fitted(value, tensor_in(initial_[k])->shape, "a value that the loop carries").value());
    }
    values[0] = condition(next);
    return values;
  }

  /// The most trips that comparisons of counters in the condition allow.
  IndexExpr bound() const {
    IndexExpr trips = kMaxTrips;
    importer_.aside([&](Region& region) {
      Values carried = {nullptr};
      for (const size_t k : changing_) carried.push_back(region.add_argument(*tensor_in(initial_[k])));
      importer_.variables.without_effect([&] { trips = bound(condition(with(carried)), with(carried)); });
    });
    return trips;
  }

  IndexExpr bound(Value condition, const Data& data) const {
    const Nesting nested;
    Budget::spend(Budget::Nodes, 1);
    while (made_by(condition, Op::View) && condition->node->accesses[0].guard.empty())
      condition = condition->node->inputs[0];
    if (const Node* both = made_by(condition, ScalarOp::And))
      return min(bound(both->inputs[0], data), bound(both->inputs[1], data));
    const Node* comparison = made_by(condition, ScalarOp::Less);
    const std::optional<Shape> limit = comparison ? importer_.integers.known(comparison->inputs[1]) : std::nullopt;
    for (const auto& [k, counter] : counters_) {
      if (limit && limit->size() == 1 && counter.step > 0 && comparison->inputs[0] == tensor_in(data[k]))
        return clamp(ceil_div(limit->front() - counter.start, counter.step), 0, kMaxTrips);
    }
    return kMaxTrips;
  }

  const Call& call_;
  Importer& importer_;
  const Subgraph& body_;
  const Data initial_;
  std::vector<size_t> changing_;
  std::map<size_t, Counter> counters_;
};

Results call_once(const Call& call) {
  call.importer.variables.initialize([&] { call.importer.run(subgraph_of(call, 0), {}); });
  return Data{};
}

Results var_handle(const Call& call) {
  const auto& o = call.options<flat::VarHandle>();
  const std::string container = flatbuffers::GetString(o.container()), name = flatbuffers::GetString(o.name());
  return Data{cat(container, container.empty() ? "" : "/", name.empty() ? "variable" : name)};
}

std::string variable_of(const Call& call) {
  const Datum handle = call.datum(0);
  require(std::holds_alternative<std::string>(handle), "its first input must come from VAR_HANDLE");
  return std::get<std::string>(handle);
}

/// What a variable holds until something is assigned to it.
int64_t first_code(const TensorDef& tensor) {
  return tensor.is_quantized() && size_of(tensor.dtype) == 1 ? tensor.zero_points[0] : 0;
}

Results read_variable(const Call& call) {
  const TensorDef& output = call.output();
  call.importer.variables.declare(variable_of(call), {output.dtype, to_shape(output.shape)}, first_code(output));
  return Data{call.importer.variables.read(variable_of(call))};
}

Results assign_variable(const Call& call) {
  call.importer.variables.declare(variable_of(call), *call[1].value(), first_code(call.input(1)));
  call.importer.variables.write(variable_of(call), call[1].value());
  return Data{};
}

}  // namespace

Operators control_operators() {
  return {
      {"ASSIGN_VARIABLE", assign_variable},
      {"CALL_ONCE", call_once},
      {"IF", branch},
      {"READ_VARIABLE", read_variable},
      {"STABLEHLO_COMPOSITE", [](const Call& call) { return call.importer.run(subgraph_of(call, 0), call.data()); }},
      {"VAR_HANDLE", var_handle},
      {"WHILE", [](const Call& call) { return Loop(call).run(); }},
  };
}

}  // namespace ingot::frontend::tflite
