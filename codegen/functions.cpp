#include "codegen/functions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

#include "codegen/emit.h"
#include "codegen/function_log.h"
#include "codegen/terms.h"
#include "ir/graph.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Sizes that are known only at run time may be 0. Then there is nothing to do, or nothing for a subscript to pick.
void return_if_empty(const Kernel& kernel, Code& code) {
  for (const Axis& axis : kernel.axes) {
    if (axis.extent.range().lo < 1)
      code.line("if (", c_index(axis.extent), " < 1) return", kernel.can_fail() ? " true;" : ";");
  }
  for (size_t k = 0; k < kernel.terms.size(); ++k) {
    const Term& subscript = kernel.terms[k];
    if (subscript.kind != Kind::Subscript || !subscript.checked || subscript.axes[0].extent.range().lo > 0) continue;
    Access reached{{}, {-subscript.axes[0].extent}};
    for (int user = 0; user < std::ssize(kernel.terms); ++user) {
      if (kernel.terms[user].kind != Kind::Reduce || !kernel.needed_by(user)[k]) continue;
      for (const Axis& axis : kernel.terms[user].axes) reached.keep_if(axis.extent - 1);
    }
    code.line("if (", c_conditions(reached.guard), ") return false;");
  }
}

bool writes(const Kernel& kernel, int id) {
  return id == kernel.scratch() || std::ranges::any_of(kernel.terms, [&](const Term& term) {
           return term.kind == Kind::Store && term.buffer == id;
         });
}

}  // namespace

Function make_function(const Kernel& kernel, const Program& program, const FunctionParts& parts) {
  Code body;
  body.open();
  return_if_empty(kernel, body);
  if (kernel.can_fail()) body.line("bool valid = true;");
  Function function{kernel.can_fail() ? "bool" : "void", "", parts.print_body(body), kernel.symbols()};
  if (kernel.can_fail()) body.line("return valid;");
  body.close();

  std::vector<std::string> parameters;
  for (const int id : function.buffers) {
    parameters.push_back(cat(writes(kernel, id) ? "" : "const ", c_name_of(program.buffers[id].type.dtype),
                             parts.is_restricted(id) ? "* __restrict " : "* ",
                             TermPrinter::pointer_name(parameters.size())));
  }
  for (const std::string& symbol : function.symbols)
    parameters.push_back("[[maybe_unused]] Index " + c_variable(symbol));
  parameters.insert(parameters.end(), parts.last_parameters.begin(), parts.last_parameters.end());
  function.definition = cat("(", join(parameters), ") ", body.text());
  return function;
}

std::string begin_call(const std::string& name, const Function& function,
                       const std::function<std::string(int)>& pointer) {
  std::string call = cat(name, "(", join(function.buffers, ", ", std::cref(pointer)));
  for (const std::string& symbol : function.symbols) call += ", " + c_variable(symbol);
  return call;
}

bool does_nothing(const Kernel& kernel, const Program& program) {
  const Term* copied = kernel.copied();
  const bool same_place = kernel.in_place && program.buffers[kernel.store().buffer].behind < 0;
  return same_place && copied != nullptr && copied->access == kernel.store().access;
}

std::string FunctionTable::begin_call(const Function& function, const Kernel& kernel, size_t step,
                                      const std::function<std::string(int)>& pointer) {
  const auto [entry, added] = known_.try_emplace(function.definition, functions_.size());
  if (added) functions_.push_back({function, function_name("k", step, kernel), name_of(kernel.kind)});
  Shared& shared = functions_[entry->second];
  llvm::append_range(shared.sources, kernel.sources);
  if (FunctionLog* log = FunctionLog::open()) log->names[step] = shared.name;
  return ingot::begin_call(shared.name, function, pointer);
}

std::string FunctionTable::definitions(llvm::StringRef specifiers) const {
  return join(functions_, "", [&](const Shared& shared) {
    std::vector<std::string> sources;
    llvm::StringSet<> seen;
    llvm::copy_if(shared.sources, std::back_inserter(sources), [&](auto& name) { return seen.insert(name).second; });
    const std::string source = cat(c_comment(shared.kind + (sources.empty() ? "" : " of"), sources), specifiers, " ",
                                   shared.result, " ", shared.name, shared.definition);
    if (FunctionLog* log = FunctionLog::open()) log->sources[shared.name] = source;
    return "\n" + source;
  });
}

std::string function_name(llvm::StringRef prefix, size_t number, const Kernel& kernel) {
  const llvm::StringRef label = kernel.sources.empty() ? llvm::StringRef(name_of(kernel.kind)) : kernel.sources[0];
  return to_identifier(cat(prefix, number, "_", label.take_back(40)));
}

void check_and_name(Code& code, const std::string& value, const std::string& symbol, Interval range,
                    const std::string& status) {
  const auto bound = [](int64_t end) { return end == INT64_MIN ? "INT64_MIN" : cat(end); };
  code.line("if (!within(", value, ", ", bound(range.lo), ", ", bound(range.hi), ")) return ", status, ";");
  code.line("[[maybe_unused]] const auto ", c_variable(symbol), " = static_cast<Index>(", value, ");");
}

void report_shape(Code& code, const Shape& shape, const std::string& name, const std::string& condition) {
  code.open("if (", condition, ")");
  for (size_t k = 0; k < shape.size(); ++k) code.line(name, "[", k, "] = ", c_index(shape[k]), ";");
  code.close();
}

}  // namespace ingot
