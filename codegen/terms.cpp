#include "codegen/terms.h"

#include <algorithm>

#include "codegen/externs.h"
#include "ir/arithmetic.h"
#include "ir/idiom.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

const char* infix(ScalarOp op) {
  switch (op) {
    case ScalarOp::Add: return " + ";
    case ScalarOp::Sub: return " - ";
    case ScalarOp::Mul: return " * ";
    case ScalarOp::Div: return " / ";
    default: return nullptr;
  }
}

std::string c_vector_cast(DType from, DType to, const std::string& lanes) {
  if (format_of(from)) return cat("widen<", format_of(from), ">(", lanes, ")");
  if (format_of(to)) return cat("convert<int32_t>(narrow<", format_of(to), ">(", lanes, "))");
  return cat("cast_lanes<", c_name_of(to), ", ", c_name_of(from), ">(", lanes, ")");
}

bool is_number(const Term& term) { return term.kind == Kind::Literal && term.literal.all_finite(); }

}  // namespace

std::string c_type(DType dtype, int lanes) {
  return lanes == 1 ? c_name_of(dtype) : cat(dtype == DType::F32 ? "Vec<" : "Ints<", lanes, ">");
}

std::string c_call(ScalarOp op, DType dtype, const std::vector<std::string>& operands) {
  return is_float(dtype) && infix(op) ? join(operands, infix(op)) : cat(info(op).function, "(", join(operands), ")");
}

std::string TermPrinter::pointer(int buffer) {
  if (buffers_.empty()) buffers_.push_back(kernel_.store().buffer);
  if (std::ranges::count(buffers_, buffer) == 0) buffers_.push_back(buffer);
  return pointer_name(std::ranges::find(buffers_, buffer) - buffers_.begin());
}

std::string TermPrinter::value(int term, Scope& scope) {
  const Term& step = kernel_.terms[term];
  if (step.kind == Kind::Literal) return c_literal(step.literal);
  if (scope.values.contains(term)) return scope.values[term];
  const bool vector = varies(term, scope) && !scope.one_lane;
  const std::string name = cat("t", term);
  if (vector && !in_vectors(term, scope)) return scope.values[term] = lane_by_lane(term, scope);
  const std::string computed = expression(term, scope);
  // A subscript is checked even if every value of it would read the same element.
  const bool subscript = step.kind == Kind::Subscript;
  code_.line(subscript ? "[[maybe_unused]] const Index" : "const " + c_type(step.dtype, vector ? scope.lanes : 1), " ",
             name, " = ", computed, ";");
  if (subscript) scope.axes[step.axes[0].name] = counter(name, step.axes[0].extent);
  return scope.values[term] = name;
}

std::string TermPrinter::spread(int term, Scope& scope) {
  std::string name = value(term, scope);
  if (scope.lanes == 1 || scope.one_lane || varies(term, scope)) return name;
  return cat("splat<", c_type(kernel_.terms[term].dtype, scope.lanes), ">(", name, ")");
}

std::string TermPrinter::expression(int term, Scope& scope) {
  const Term& step = kernel_.terms[term];
  switch (step.kind) {
    case Kind::Index: return index(term, scope);
    case Kind::Subscript:
      if (!step.checked) return cat("static_cast<Index>(", value(step.operands[0], scope), ")");
      return cat("checked(", value(step.operands[0], scope), ", ", c_index(step.axes[0].extent), ", valid)");
    case Kind::Load: return load(term, scope);
    case Kind::Reduce: return reduce_(term, scope);
    default: return map(term, scope);
  }
}

std::string TermPrinter::index(int term, Scope& scope) {
  const Term& step = kernel_.terms[term];
  const IndexExpr position = access_of(step, scope).index[0];
  if (!varies(term, scope) || scope.one_lane)
    return c_cast(DType::I64, step.dtype, cat("int64_t{", c_index(position), "}"));
  return c_vector_cast(DType::I32, step.dtype,
                       cat("ramp<", scope.lanes, ">(", c_index(position.substitute({{"lane", 0}})), ", ",
                           position.stride("lane").value_or(0), ")"));
}

// Steps of quantizing a single number that a microcontroller takes together. Empty for any others.
std::string TermPrinter::paired_map(const Term& step, Scope& scope) {
  const Term &before = kernel_.terms[step.operands[0]], &high = kernel_.terms[step.operands.back()];
  if (before.kind != Kind::Map) return "";
  if (step.op == ScalarOp::Cast && before.op == ScalarOp::Add && before.dtype == DType::F32) {
    const Term &whole = kernel_.terms[before.operands[0]], &zero = kernel_.terms[before.operands[1]];
    const bool small = is_integer(step.dtype) && !is_narrow(step.dtype) && size_of(step.dtype) <= 2;
    if (small && whole.kind == Kind::Map && whole.op == ScalarOp::Round && is_number(zero) &&
        Tensor::scalar(step.dtype, zero.literal.as_double()).as_double() == zero.literal.as_double())
      return cat("quantize<", c_name_of(step.dtype), ">(", value(whole.operands[0], scope), ", ",
                 c_literal(zero.literal), ")");
  }
  if (step.dtype != DType::I32) return "";
  if (step.op == ScalarOp::Cast && before.op == ScalarOp::Round && before.dtype == DType::F32)
    return cat("round_to_int(", value(before.operands[0], scope), ")");
  const Term& low = kernel_.terms[before.operands.back()];
  if (step.op != ScalarOp::Min || before.op != ScalarOp::Max || !is_number(low) || !is_number(high)) return "";
  for (const DType dtype : {DType::I8, DType::U8, DType::I16}) {
    const auto [lowest, highest] = limits_of(dtype);
    if (low.literal.as_int() == lowest && high.literal.as_int() == highest)
      return cat("saturate<", bit_width(dtype), lowest < 0 ? ", true>(" : ", false>(", value(before.operands[0], scope),
                 ")");
  }
  return "";
}

// Where a cast of such a type reads a whole vector, or a single number among vectors. Empty for any other term.
std::string TermPrinter::cast_source(const Term& cast, DType from, Scope& scope) {
  if (cast.kind != Kind::Map || cast.op != ScalarOp::Cast || scope.lanes == 1 || scope.one_lane) return "";
  const Term& source = kernel_.terms[cast.operands[0]];
  if (source.kind != Kind::Load || source.dtype != from || !source.operands.empty()) return "";
  const Access access = access_of(source, scope);
  const bool whole = access.index[0].stride("lane") == 1 && (source.padded || scope.active == scope.lanes);
  if (!access.guard.empty() || (varies(cast.operands[0], scope) && !whole)) return "";
  return cat("&", pointer(source.buffer), "[", c_index(access.index[0].substitute({{"lane", 0}})), "]");
}

// A load that one instruction widens to floats, or to a byte of each word. Empty for any other term.
std::string TermPrinter::widening_load(int term, Scope& scope) {
  const Term& step = kernel_.terms[term];
  const int lanes = varies(term, scope) ? scope.lanes : 1;
  if (step.dtype == DType::F32) {
    const std::string from = cast_source(step, DType::F16, scope);
    return from.empty() ? "" : cat("load_halves<", lanes, ">(", from, ")");
  }
  if (step.op != ScalarOp::ShiftLeft || step.dtype != DType::I32 || lanes < 8) return "";
  const Term& count = kernel_.terms[step.operands[1]];
  const int64_t bits = is_number(count) ? count.literal.as_int() : 0;
  const std::string from =
      bits == 8 || bits == 16 || bits == 24 ? cast_source(kernel_.terms[step.operands[0]], DType::U8, scope) : "";
  return from.empty() ? "" : cat("load_bytes_at<", lanes, ", ", bits / 8, ">(", from, ")");
}

std::string TermPrinter::map(int term, Scope& scope) {
  const Term& step = kernel_.terms[term];
  if (std::string widened = widening_load(term, scope); !widened.empty()) return widened;
  if (std::string paired = scope.lanes == 1 && step.idiom == Idiom::None ? paired_map(step, scope) : "";
      !paired.empty())
    return paired;
  std::vector<std::string> operands;
  for (const int operand : step.operands)
    operands.push_back(varies(term, scope) ? spread(operand, scope) : value(operand, scope));
  if (step.idiom != Idiom::None) {
    const std::string type = step.idiom == Idiom::Saturate ? cat("<", c_name_of(step.dtype), ">") : "";
    const int lanes = varies(term, scope) && !scope.one_lane ? scope.lanes : 1;
    if (accumulates(step.idiom)) operands.push_back(c_type(step.dtype, lanes) + "{}");
    return cat(name_of(step.idiom), type, "(", join(operands), ")");
  }
  if (step.callee) return c_scalar_call(step, operands);
  if (step.op == ScalarOp::Cast) {
    const bool vector = varies(term, scope) && !scope.one_lane;
    return (vector ? c_vector_cast : c_cast)(kernel_.terms[step.operands[0]].dtype, step.dtype, operands[0]);
  }
  if (step.op == ScalarOp::BitCast) return cat("bits_as<", c_name_of(step.dtype), ">(", operands[0], ")");
  // Against a number, one instruction keeps NaN.
  for (const int side : {1, 0}) {
    if ((step.op != ScalarOp::Max && step.op != ScalarOp::Min) || !is_number(kernel_.terms[step.operands[side]]))
      continue;
    return cat(step.op == ScalarOp::Max ? "at_least(" : "at_most(", operands[1 - side], ", ", operands[side], ")");
  }
  return c_call(step.op, step.dtype, operands);
}

Access TermPrinter::access_of(const Term& term, Scope& scope) {
  for (const int operand : term.operands) {
    if (kernel_.terms[operand].kind == Kind::Subscript) value(operand, scope);
  }
  Access access = term.access;
  std::erase_if(access.guard, [&](const IndexExpr& guard) { return std::ranges::count(scope.assumed, guard) > 0; });
  access = access.substitute(scope.axes);
  std::erase_if(access.guard,
                [&](const IndexExpr& condition) { return std::ranges::count(scope.holds, condition) > 0; });
  return access;
}

std::string TermPrinter::load(int term, Scope& scope) {
  const Term& step = kernel_.terms[term];
  if (step.idiom == Idiom::LookUp) {
    const std::string position = value(step.operands[0], scope);
    return cat(name_of(step.idiom), "(", pointer(step.buffer), ", ", position, ")");
  }
  Access access = access_of(step, scope);
  const bool vector = varies(term, scope) && !scope.one_lane;
  std::string fill = vector ? cat("splat<", c_type(step.dtype, scope.lanes), ">(", c_literal(step.literal), ")")
                            : c_literal(step.literal);
  if (step.operands.empty() &&
      std::ranges::any_of(access.guard, [](auto& condition) { return condition.range().hi < 0; }))
    return fill;
  std::vector<IndexExpr> whole = access.guard;
  const auto by_lane = [&](const IndexExpr& condition) { return vector && condition.uses("lane"); };
  std::erase_if(whole, by_lane);
  std::erase_if(access.guard, std::not_fn(by_lane));
  std::string read =
      vector ? vector_load(step, access, scope) : cat(pointer(step.buffer), "[", c_index(access.index[0]), "]");
  if (loads_words(step) && !vector) read = cat("read<int32_t>(&", read, ")");
  return whole.empty() ? read : cat(c_conditions(whole), " ? ", read, " : ", fill);
}

std::string TermPrinter::vector_load(const Term& term, const Access& access, const Scope& scope) {
  const Bindings lane_zero{{"lane", 0}};
  const std::string base = pointer(term.buffer), offset = c_index(access.index[0].substitute(lane_zero));
  const int64_t stride = access.index[0].stride("lane").value_or(0);
  if (loads_words(term))
    return cat("load_words<", scope.lanes, ">(&", base, "[", offset, "], ", c_index(scope.active), ")");
  if (stride == 0 && access.guard.empty())
    return cat("splat<", c_type(term.dtype, scope.lanes), ">(", base, "[", offset, "])");
  IndexExpr first = 0, end = term.padded ? scope.lanes : scope.active;
  const bool floats = term.dtype == DType::F32;
  if (!floats && stride == 1 && access.guard.empty())
    return cat("load_ints<", scope.lanes, ">(&", base, "[", offset, "], ", c_index(end), ")");
  for (const IndexExpr& condition : access.guard) {
    const int64_t step = condition.stride("lane").value_or(0);
    const IndexExpr rest = condition.substitute(lane_zero);
    if (step > 0) first = max(first, ceil_div(-rest, step));
    if (step < 0) end = min(end, floor_div(rest, -step) + 1);
  }
  if (floats && stride == 1 && first == 0 && end == scope.lanes)
    return cat("load<", scope.lanes, ">(&", base, "[", offset, "])");
  const char* function = floats ? (stride == 1 ? "load_lanes<" : "load_alternate<")
                                : (stride == 1 ? "load_int_lanes<" : "load_alternate_ints<");
  return cat(function, scope.lanes, ">(", base, ", ", offset, ", ", c_index(first), ", ", c_index(end), ", ",
             c_literal(term.literal), ")");
}

bool TermPrinter::in_vectors(int term, const Scope& scope) const {
  const Term& step = kernel_.terms[term];
  if (!kernel_.has_vector_form(step)) return false;
  if (step.kind == Kind::Index) return step.access.index[0].substitute(scope.axes).stride("lane").has_value();
  if (!step.touches_memory()) return true;
  const auto varying_subscript = [&](int operand) {
    return kernel_.terms[operand].kind == Kind::Subscript && varies(operand, scope);
  };
  if (std::ranges::any_of(step.operands, varying_subscript)) return false;
  const Access access = step.access.substitute(scope.axes);
  const std::optional<int64_t> stride = access.index[0].stride("lane");
  if (step.kind == Kind::Store) return stride == 1 || (stride == 0 && scope.active == 1);
  if (loads_words(step)) return stride == elements_of(step) && !access.guard_uses("lane");
  if (stride == 0) return !access.uses("lane");
  if (step.dtype != DType::F32 && !is_integer(step.dtype)) return stride == 1 && !access.guard_uses("lane");
  return (stride == 1 || stride == 2) && std::ranges::all_of(access.guard, [](const IndexExpr& condition) {
           return condition.stride("lane").has_value();
         });
}

// Computes whatever a lane-by-lane term needs that does not itself go lane by lane.
void TermPrinter::prepare_lanes(int term, Scope& scope) {
  std::set<int> waiting = {term};
  for (int k = term; k >= 0; --k) {
    if (!waiting.contains(k) || scope.values.contains(k)) continue;
    if (k != term && (!varies(k, scope) || in_vectors(k, scope))) {
      value(k, scope);
    } else {
      waiting.insert(kernel_.terms[k].operands.begin(), kernel_.terms[k].operands.end());
    }
  }
}

namespace {

Scope enter_lane(Scope scope, const TermPrinter& printer, const Kernel& kernel) {
  scope.one_lane = true;
  for (auto& [term, name] : scope.values) {
    const DType dtype = kernel.terms[term].dtype;
    if (!printer.varies(term, scope)) continue;
    name = dtype == DType::F32 ? name + "[lane]" : cat("static_cast<", c_name_of(dtype), ">(", name, "[lane])");
  }
  return scope;
}

}  // namespace

std::string TermPrinter::lane_by_lane(int term, Scope& scope) {
  prepare_lanes(term, scope);
  const std::string name = cat("v", term);
  code_.open("const auto ", name, " = gather<", c_type(kernel_.terms[term].dtype, scope.lanes), ">(",
             c_index(scope.active), ", [&]([[maybe_unused]] Index lane)");
  Scope lane = enter_lane(scope, *this, kernel_);
  const std::string element = value(term, lane);
  code_.line("return ", element, ";");
  code_.close(");");
  return name;
}

void TermPrinter::store(Scope& scope) {
  const int term = static_cast<int>(kernel_.terms.size()) - 1;
  const Term& step = kernel_.store();
  const std::string to = pointer(step.buffer);
  if (scope.lanes == 1 || scope.one_lane) {
    const std::string element = value(step.operands[0], scope);
    return code_.line(to, "[", c_index(access_of(step, scope).index[0]), "] = ", element, ";");
  }
  if (!in_vectors(term, scope)) {
    prepare_lanes(term, scope);
    code_.open("for (Index lane = 0; lane < ", c_index(scope.active), "; ++lane)");
    Scope lane = enter_lane(scope, *this, kernel_);
    store(lane);
    return code_.close();
  }
  // A store keeps only the low bits of each lane, so a cast that wraps need not be computed.
  const Term& last = kernel_.terms[step.operands[0]];
  const bool wraps = last.kind == Kind::Map && last.op == ScalarOp::Cast && last.idiom == Idiom::None &&
                     is_integer(last.dtype) && !is_narrow(last.dtype) &&
                     kernel_.terms[last.operands[0]].dtype == DType::I32 && !scope.values.contains(step.operands[0]);
  const std::string vector = spread(wraps ? last.operands[0] : step.operands[0], scope);
  const std::string place = cat("&", to, "[", c_index(access_of(step, scope).index[0].substitute({{"lane", 0}})), "]");
  const bool floats = step.dtype == DType::F32;
  if (floats && scope.active == scope.lanes) return code_.line("store(", place, ", ", vector, ");");
  code_.line(floats ? "store_lanes(" : "store_ints(", place, ", ", vector, ", ", c_index(scope.active), ");");
}

}  // namespace ingot
