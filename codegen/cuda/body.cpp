#include "codegen/cuda/forms.h"
#include "codegen/externs.h"

namespace ingot {
namespace {

void print_extern(const BlockPrinter& out, const Program& program) {
  const ExternCall call(out.kernel, program, [&](int id) { return out.terms.pointer(id); });
  if (call.callee().form == Extern::Form::Whole) {
    out.code.open("if (thread == 0)");
    call.print_serially(out.code);
    return out.code.close();
  }
  const IndexExpr position = out.block() * kBlockThreads + BlockPrinter::thread();
  out.at_point(make_axes('i', call.result_shape()), position, {}, [&](Scope& scope) {
    std::vector<std::string> index;
    for (const IndexExpr& axis : axes_of(call.result_shape())) index.push_back(c_index(axis.substitute(scope.axes)));
    call.print_element(c_index(position), index, out.code);
  });
}

void print_block(const BlockPrinter& out, const Program& program) {
  out.code.line("[[maybe_unused]] const Index thread = thread_in_block();");
  if (out.kernel.kind == KernelKind::Extern) return print_extern(out, program);
  switch (out.grid.form) {
    case Grid::Form::Elements: return print_elements(out);
    case Grid::Form::Rows: return print_rows(out);
    case Grid::Form::Transpose: return print_transpose(out);
    case Grid::Form::Scan: return print_scan(out);
    case Grid::Form::Scatter: return print_scatter(out);
    case Grid::Form::Merge: return print_merge(out, program);
    case Grid::Form::Cycles: return print_cycles(out);
    case Grid::Form::Mirror: return print_mirror(out);
    case Grid::Form::Contraction: return print_contraction(out);
  }
}

std::vector<int> print_body(const Kernel& kernel, const Program& program, Code& code) {
  TermPrinter terms(kernel, code, [&](int reduction, Scope& scope) {
    std::string sum = begin_sum(kernel, reduction, code);
    walk_alone(kernel.terms[reduction].axes, scope, code,
               [&](Scope& inner) { add_to_sum(kernel, reduction, inner, code, terms); });
    return sum;
  });
  if (kernel.grid) {
    print_block({kernel, *kernel.grid, code, terms}, program);
  } else {
    Scope scope;
    terms.store(scope);
  }
  return terms.buffers();
}

}  // namespace

Function print_device_function(const Kernel& kernel, const Program& program) {
  // Loads through any other restricted pointer could be moved above the wait for the launch before.
  FunctionParts parts{[&](Code& code) { return print_body(kernel, program, code); },
                      [&](int id) { return program.buffers[id].storage == Storage::Weight; }};
  if (kernel.grid) parts.last_parameters.emplace_back("[[maybe_unused]] Index block");
  if (kernel.grid && kernel.grid->shared_bytes > 0) parts.last_parameters.emplace_back("[[maybe_unused]] void* shared");
  return make_function(kernel, program, parts);
}

}  // namespace ingot
