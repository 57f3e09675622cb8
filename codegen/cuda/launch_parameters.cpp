#include "codegen/cuda/launch_parameters.h"

#include <algorithm>

namespace ingot {

std::string LaunchParameters::use(const std::string& type, const std::string& name, const std::string& argument) {
  const std::string declaration = cat(type, " ", name);
  if (std::ranges::count(parameters_, declaration, &Parameter::declaration) == 0)
    parameters_.push_back({declaration, argument.empty() ? name : argument});
  return name;
}

std::string LaunchParameters::pointer(int id) {
  const Program& program = interface_.program();
  const Buffer& buffer = program.buffers[id];
  const char* type = c_name_of(buffer.type.dtype);
  if (buffer.storage == Storage::Local) return cat("&local", id);
  if (buffer.storage == Storage::Weight)
    return cat("weights_at<", type, ">(", use("const void* __restrict", "constants", "model->weights"), ", ",
               interface_.weight_offset(id), ")");
  const bool in_arena = program.in_arena(id);
  if (in_arena || buffer.storage == Storage::State)
    return cat("at<", type, ">(", use("void*", in_arena ? "arena" : "state"), ", ", buffer.offset, ")");
  return use(interface_.parameter_type(program.owner(id)), interface_.parameter(id));
}

std::string LaunchParameters::declarations() const {
  return join(parameters_, ", ", std::mem_fn(&Parameter::declaration));
}

std::string LaunchParameters::arguments() const {
  return join(parameters_, "", [](const Parameter& each) { return ", " + each.argument; });
}

void LaunchParameters::define_on_host(Code& host) const {
  for (const Parameter& each : parameters_) {
    if (!each.declaration.ends_with(" " + each.argument)) host.line(each.declaration, " = ", each.argument, ";");
  }
}

}  // namespace ingot
