// What the header says of CUDA.
#include "codegen/code.h"
#include "codegen/files.h"
#include "ir/grid.h"

namespace ingot {

std::string Interface::init_signature() const {
  return cat("cudaError_t ", options_.name, "_init(", options_.name, "_model* model, ", weights_parameter(),
             "void* device_weights, cudaStream_t stream)");
}

std::string Interface::describe_cuda_build() const {
  const std::string& name = options_.name;
  Code code;
  const auto allocate = [&](const std::string& type, const std::string& variable, const std::string& bytes) {
    code.line("//   ", type, "* ", variable, " = NULL;\n//   cudaMalloc((void**)&", variable, ", ", bytes, ");");
    return ", " + variable;
  };
  code.line("// Build with CUDA 12.3 or later, for sm_75 or later:\n//\n//   nvcc -std=c++17 -arch=native -c ", name,
            ".cu ", name, "_weights.cpp\n//\n// A complete call, in C or C++:\n//");
  code.line("//   cudaStream_t stream = 0;\n//   ", name, "_model model;");
  allocate("void", "weights", constant("WEIGHT_BYTES"));
  std::string arguments = allocate("void", "arena", constant("ARENA_BYTES"));
  if (!program_.states.empty()) arguments += allocate(name + "_state", "state", constant("STATE_BYTES"));
  for (const Size& size : program_.sizes) arguments += cat(", ", constant(parameter(size)), "_MAX");
  for (const int id : parameters()) {
    const char* type = c_name_of(program_.buffers[id].type.dtype);
    arguments += allocate(type, ports_.at(id), cat(constant(ports_.at(id)), "_ELEMENTS * sizeof(", type, ")"));
  }
  for (const auto& [id, shape] : shapes_)
    arguments += allocate("int64_t", shape, constant(ports_.at(id)) + "_RANK * sizeof(int64_t)");
  arguments += allocate("int32_t", "status", "sizeof(int32_t)");
  code.line(example_of_load(), "//   if (", name, "_init(&model, ", weights_argument(),
            "weights, stream) != cudaSuccess) return 1;");
  if (!program_.states.empty()) code.line("//   if (", name, "_reset(&model, state, stream) != cudaSuccess) return 1;");
  code.line("//   /* Fill the inputs. */\n//   if (", name, "_run(&model", arguments,
            ", stream) != cudaSuccess) return 1;");
  return code.text();
}

std::string Interface::describe_model() const {
  const std::string& name = options_.name;
  Code code;
  code.line("// Every pointer to a tensor must be a multiple of this, as those of cudaMalloc are.");
  code.line("#define ", constant("TENSOR_ALIGNMENT"), " ", kWideBytes);
  code.line("#define ", constant("WEIGHT_BYTES"), " ", stored_bytes(), "\n");
  code.line(
      "// The model on one GPU. It lives on the host, and any number of calls, streams and threads may share it.");
  code.open("typedef struct ", name, "_model");
  code.line("const void* weights;");
  code.line("int processors, architecture;");
  code.close(cat(" ", name, "_model;\n"));
  code.line(
      "// Loads the kernels on the current GPU, and copies the weights in stream order to device memory that you "
      "keep.");
  code.line(init_signature(), ";");
  return code.text();
}

}  // namespace ingot
