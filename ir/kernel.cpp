#include "ir/kernel.h"

#include <algorithm>
#include <array>

namespace ingot {

using Kind = Term::Kind;

const char* name_of(KernelKind kind) {
  constexpr std::array kNames = {"copy", "roll", "map",    "gather",    "scatter", "cumulate", "reduce",
                                 "pool", "sort", "extern", "depthwise", "conv",    "matmul"};
  return kNames[static_cast<size_t>(kind)];
}

int64_t Schedule::step(const std::string& axis) const {
  return axis == vector_axis ? lanes * vectors : axis == row_axis ? rows : 1;
}

int Schedule::lanes_for(int64_t elements) const {
  int narrow = lanes;
  while (narrow > 4 && elements <= narrow / 2) narrow /= 2;
  return narrow;
}

const Term* Kernel::copied() const { return terms.size() == 2 && terms[0].kind == Kind::Load ? terms.data() : nullptr; }

int Kernel::anchor() const {
  const std::vector<Names> needs = dependencies();
  Names all;
  for (const Axis& axis : axes) all.insert(axis.name);
  for (int k = static_cast<int>(terms.size()); k-- > 0;) {
    if (terms[k].kind == Kind::Reduce && needs[k] == all) return k;
  }
  return -1;
}

std::vector<Names> Kernel::dependencies() const {
  std::vector<Names> needs(terms.size());
  for (size_t k = 0; k < terms.size(); ++k) {
    terms[k].access.collect_variables(needs[k]);
    for (const int operand : terms[k].operands) {
      needs[k].insert(needs[operand].begin(), needs[operand].end());
      if (terms[operand].kind == Kind::Subscript) needs[k].erase(terms[operand].axes[0].name);
    }
    for (const Axis& axis : terms[k].axes) needs[k].erase(axis.name);
    std::erase_if(needs[k], is_symbol);
  }
  return needs;
}

std::vector<bool> Kernel::needed_by(int root) const {
  std::vector<bool> needed(terms.size());
  needed[root] = true;
  for (int k = root; k >= 0; --k) {
    for (const int operand : terms[k].operands) needed[operand] = needed[operand] || needed[k];
  }
  return needed;
}

Names Kernel::symbols() const {
  Names names;
  if (band) band->end_row().collect_variables(names);
  for (const Axis& axis : axes) axis.extent.collect_variables(names);
  for (const Term& term : terms) {
    term.access.collect_variables(names);
    for (const Axis& axis : term.axes) axis.extent.collect_variables(names);
  }
  std::erase_if(names, std::not_fn(is_symbol));
  return names;
}

bool fits_a_lane(DType dtype) { return size_of(dtype) <= 4 && dtype != DType::U32; }

bool Kernel::has_vector_form(const Term& term) const {
  using enum ScalarOp;
  if (!fits_a_lane(term.dtype)) return false;
  if (term.kind == Kind::Index) {
    // With room for the lanes past the end of an axis.
    const Interval range = term.access.index[0].range();
    return !is_narrow(term.dtype) && term.operands.empty() && range.lo > -(1 << 26) && range.hi < 1 << 26;
  }
  if (term.kind != Kind::Map && term.kind != Kind::Reduce) return true;
  const DType operand = terms[term.operands.back()].dtype;
  if (!fits_a_lane(operand) || info(term.op).vector_cycles == 0) return false;
  if (term.op == Cast && (format_of(operand) || is_narrow(term.dtype))) {
    return format_of(operand) ? term.dtype == DType::F32 : operand == DType::F32 && format_of(term.dtype);
  }
  if (operand == DType::F32 || operand == DType::I32) return operand == DType::F32 || term.op != Div;
  // A narrower type would not wrap in a lane as it should, and a true bool is -1 there.
  if (term.op == Cast || term.op == Select || term.op == And || term.op == Or || term.op == Xor || term.op == Equal)
    return true;
  return operand == DType::Bool ? term.op == Not
                                : info(term.op).accepts == ScalarInfo::Accepts::All || term.op == ShiftRight;
}

bool Kernel::can_transpose(const Term& term, const std::string& row, const std::string& vector) {
  if (term.kind != Kind::Load || term.dtype != DType::F32 || !term.operands.empty() || !term.access.guard.empty())
    return false;
  const IndexExpr& address = term.access.index[0];
  const IndexExpr start = address.substitute({{vector, 0}}), stride = address.substitute({{vector, 1}}) - start;
  const IndexExpr any = IndexExpr::variable(vector, {0, INT32_MAX});
  return address.stride(row) == 1 && !stride.uses(row) && stride != 0 && stride != 1 && address == start + stride * any;
}

bool Kernel::can_fail() const {
  return std::ranges::any_of(terms, [](const Term& term) { return term.kind == Kind::Subscript && term.checked; });
}

void Kernel::substitute(const Bindings& bindings) {
  for (Term& term : terms) term.access = term.access.substitute(bindings);
}

void Kernel::compact(int root) {
  std::vector<Term> kept;
  std::vector<int> moved(terms.size(), -1);
  const std::function<int(int)> keep = [&](int old) {
    if (moved[old] >= 0) return moved[old];
    Term term = std::move(terms[old]);
    for (int& operand : term.operands) operand = keep(operand);
    moved[old] = static_cast<int>(std::ranges::find(kept, term) - kept.begin());
    if (moved[old] == std::ssize(kept)) kept.push_back(std::move(term));
    return moved[old];
  };
  keep(root);
  terms = std::move(kept);
}

int Kernel::add(Term term) {
  terms.push_back(std::move(term));
  return static_cast<int>(terms.size()) - 1;
}

std::string Kernel::fresh_name(char prefix) const {
  int next = 0;
  const auto pass = [&](const std::vector<Axis>& some) {
    for (const Axis& axis : some) {
      if (axis.name[0] == prefix) next = std::max(next, std::stoi(axis.name.substr(1)) + 1);
    }
  };
  pass(axes);
  for (const Term& term : terms) pass(term.axes);
  return cat(prefix, next);
}

std::vector<Axis> make_axes(char prefix, const Shape& extents) {
  std::vector<Axis> axes;
  for (size_t k = 0; k < extents.size(); ++k) {
    if (extents[k] != 1) axes.push_back({cat(prefix, k), extents[k]});
  }
  return axes;
}

std::vector<Axis> without_ones(std::vector<Axis> axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  return axes;
}

std::vector<Axis> axes_outside(std::vector<Axis> axes, const Names& names) {
  std::erase_if(axes, [&](const Axis& axis) { return names.contains(axis.name); });
  return axes;
}

Shape extents_of(const std::vector<Axis>& axes) {
  Shape extents;
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

Shape variables_of(const std::vector<Axis>& axes) {
  Shape variables;
  for (const Axis& axis : axes) variables.push_back(axis.variable());
  return variables;
}

double max_points(const std::vector<Axis>& axes) {
  double points = 1;
  for (const Axis& axis : axes) points *= static_cast<double>(axis.max_extent());
  return points;
}

}  // namespace ingot
