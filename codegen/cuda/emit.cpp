// The device's code is a file of its own, which NVRTC can compile. The host's file includes it.
#include "codegen/cuda/launches.h"
#include "codegen/externs.h"

namespace ingot {
namespace {

void begin_host_function(const std::string& signature, const std::string& space, Code& code) {
  code.line("");
  code.open(signature);
  code.line("using namespace ", space, ";");
}

void begin_launches(const std::vector<std::string>& pointers, Code& code) {
  code.line("if (!are_aligned(", join(pointers), ")) return cudaErrorInvalidValue;");
  code.line("Launcher launch{model->processors, model->architecture, stream};");
}

void end_launches(Code& code) {
  code.line("return launch.error;");
  code.close();
}

void print_run(const Program& program, const Interface& interface, const std::string& space, DeviceCode& device,
               Code& code) {
  begin_host_function(interface.signature(), space, code);
  for (const Size& size : program.sizes)
    check_and_name(code, interface.parameter(size), size.symbol, size.range, "cudaErrorInvalidValue");
  std::vector<std::string> pointers = {"arena"};
  if (!program.states.empty()) pointers.emplace_back("state");
  for (const int id : interface.parameters()) pointers.push_back(interface.parameter(id));
  begin_launches(pointers, code);
  print_run_launches(program, interface, device, code);
  end_launches(code);
}

void print_reset(const Program& program, const Interface& interface, const std::string& space, DeviceCode& device,
                 Code& code) {
  begin_host_function(interface.reset_signature(), space, code);
  begin_launches({"state"}, code);
  print_reset_launches(program, interface, device, code);
  end_launches(code);
}

void print_init(const Interface& interface, const std::string& space, const DeviceCode& device, Code& code) {
  begin_host_function(interface.init_signature(), space, code);
  code.line("if (!are_aligned(device_weights)) return cudaErrorInvalidValue;");
  code.line("model->weights = device_weights;");
  code.line("const cudaError_t error = load_kernels(model->processors, model->architecture,\n      ",
            join(device.kernel_names, ",\n      "), ");");
  code.line("if (error != cudaSuccess || ", interface.constant("WEIGHT_BYTES"), " == 0) return error;");
  code.line("return cudaMemcpyAsync(device_weights, ", interface.all_weights(), ", ",
            interface.constant("WEIGHT_BYTES"), ", cudaMemcpyHostToDevice, stream);");
  code.close();
}

}  // namespace

std::vector<SourceFile> emit_cuda(const Program& program, const EmitOptions& options) {
  const Interface interface(program, options);
  const std::string &name = options.name, space = name + "_kernels", banner = interface.banner();
  DeviceCode device;
  Code host;
  for (const Interface* function : interface.functions())
    print_run(function->program(), *function, space, device, host);
  if (!program.states.empty()) print_reset(program, interface, space, device, host);
  print_init(interface, space, device, host);
  const std::string kernels = device.functions.definitions("INGOT_DEVICE") + device.kernels.text();
  const std::optional<SourceFile> ops = user_code(program, options, banner, space);
  std::vector<SourceFile> files = {
      {name + ".h", interface.header()},
      {name + ".cu", cat(banner, "#include \"", name, ".h\"\n\n#include \"", name, "_kernels.cuh\"\n\n",
                         interface.weight_declarations(), host.text())},
      {name + "_kernels.cuh", cat(banner, "#pragma once\n\n#include \"", name, "_runtime.h\"\n", include_of(ops),
                                  "\nnamespace ", space, " {\n", kernels, "\n}  // namespace ", space, "\n")},
      {name + "_runtime.h",
       cat(banner, "#pragma once\n\n", cuda_runtime_for(kernels + host.text(), space, interface.has_wide_indices()))},
      interface.weight_definitions()};
  if (ops) files.push_back(*ops);
  if (options.external_weights) files.push_back(interface.weights_file());
  return files;
}

}  // namespace ingot
