#include "ir/work.h"

#include <algorithm>

#include "ir/attention.h"
#include "ir/idiom.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

/// How many products of single numbers one term stands for.
double products_in(Idiom idiom) { return is_dot(idiom) ? 4 : idiom == Idiom::DotPairs ? 2 : 1; }

double largest(const IndexExpr& extent, const Bindings& sizes) {
  return static_cast<double>(std::max<int64_t>(extent.substitute(sizes).range().hi, 0));
}

/// How often each term is computed, if none is computed twice for the same values of its variables.
std::vector<double> counts_of(const Kernel& kernel, const Bindings& sizes) {
  std::map<std::string, double> extents;
  const auto note = [&](const std::vector<Axis>& axes) {
    for (const Axis& axis : axes) extents[axis.name] = largest(axis.extent, sizes);
  };
  note(kernel.axes);
  for (const Term& term : kernel.terms) note(term.axes);
  if (kernel.band) extents[kernel.band->axis] = static_cast<double>(kernel.band->rows);
  std::vector<double> counts;
  for (const Names& needs : kernel.dependencies()) {
    double& count = counts.emplace_back(1);
    for (const std::string& name : needs) count *= extents[name];
  }
  // Attention's terms spell its scores out again for their maximum and their total.
  if (const std::optional<Attention> attention = attention_in(kernel)) {
    for (const int reduction : {attention->largest, attention->total}) {
      const std::vector<bool> again = kernel.needed_by(kernel.terms[reduction].operands[0]);
      for (size_t k = 0; k < counts.size(); ++k) counts[k] = again[k] ? 0 : counts[k];
    }
  }
  return counts;
}

Work arithmetic_of(const Kernel& kernel, const Bindings& sizes) {
  const std::vector<double> counts = counts_of(kernel, sizes);
  Work work;
  for (size_t k = 0; k < kernel.terms.size(); ++k) {
    const Term& term = kernel.terms[k];
    if (term.kind == Kind::Map) work.operations += counts[k] * products_in(term.idiom);
    if (term.kind != Kind::Reduce) continue;
    const Term& body = kernel.terms[term.operands[0]];
    double steps = counts[k] * products_in(body.idiom);
    for (const Axis& axis : term.axes) steps *= largest(axis.extent, sizes);
    work.operations += steps;
    if (term.op != ScalarOp::Add || body.kind != Kind::Map || body.op != ScalarOp::Mul) continue;
    work.multiply_adds += steps;
    if (!is_float(term.dtype)) work.integer_multiply_adds += steps;
  }
  return work;
}

double bytes_of(const Program& program, const Kernel& kernel, const Bindings& sizes) {
  std::map<int, double> touched;
  for (const Kernel& part : kernel.parts()) {
    const std::vector<double> counts = counts_of(part, sizes);
    for (size_t k = 0; k < part.terms.size(); ++k) {
      const Term& term = part.terms[k];
      if (!term.touches_memory() || term.buffer == kernel.scratch()) continue;
      touched[term.buffer] += counts[k] * max_points(kernel.blocks) * static_cast<double>(elements_of(term));
    }
  }
  double bytes = 0;
  for (const auto& [id, count] : touched) {
    const Type& type = program.buffers[id].type;
    double elements = 1;
    for (const IndexExpr& extent : type.shape) elements *= largest(extent, sizes);
    bytes += (kernel.is_opaque() ? elements : std::min(elements, count)) * static_cast<double>(size_of(type.dtype));
  }
  return bytes;
}

}  // namespace

void Work::add(const Work& other, double times) {
  multiply_adds += times * other.multiply_adds;
  integer_multiply_adds += times * other.integer_multiply_adds;
  operations += times * other.operations;
  bytes += times * other.bytes;
}

Work work_of(const Program& program, const Kernel& kernel, const Bindings& sizes) {
  Work work = arithmetic_of(kernel, sizes);
  work.bytes = bytes_of(program, kernel, sizes);
  return work;
}

Work work_of(const Program& program) {
  Work work;
  std::vector<double> trips = {1};
  for (const Step& step : program.steps) {
    switch (step.kind) {
      case Step::Kind::Call: work.add(work_of(program, step.kernel), trips.back()); break;
      case Step::Kind::Loop: trips.push_back(trips.back() * (step.over_bands ? 1 : largest(step.trips, {}))); break;
      case Step::Kind::If: trips.push_back(trips.back()); break;
      case Step::Kind::End: trips.pop_back(); break;
      default: break;
    }
  }
  return work;
}

}  // namespace ingot
