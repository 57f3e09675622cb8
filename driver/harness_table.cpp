#include "driver/harness_table.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "codegen/code.h"
#include "codegen/weights_file.h"
#include "driver/harness_call.h"
#include "driver/linked_weights.h"

namespace ingot {
namespace {

std::string print_hook(const std::string& name, const char* when) {
  return cat("void ", name, "_kernel_", when, "(int kernel) { harness::", when, "_kernel(kernel); }\n");
}

/// The first call starts the pool, and it ends with the program.
std::string print_pool(const std::string& name) {
  return cat("#include \"emitted/", name, "_pool.h\"\nstatic const ingot_parallel* pool_of_", name, "() {\n",
             "  static const struct Owner {\n    ingot_parallel* pool;\n    ~Owner() { ", name,
             "_pool_destroy(pool); }\n  } owner{", name, "_pool_create(", llvm::StringRef(name).upper(),
             "_THREADS)};\n  return owner.pool;\n}\n");
}

bool lies_in_arena(const RunParameter& parameter, const Program& program) {
  return program.ports_in_arena && parameter.tensor() != nullptr;
}

/// NAME_function(...). On a GPU, the loaded model comes before the arguments, and `last` and the stream after them.
std::string print_call(const EmittedModel& model, llvm::StringRef function, const std::string& arguments,
                       const char* last = "") {
  const bool takes_file = weights_file_in(model.files) != nullptr && (!model.is_cuda() || function == "init");
  const std::string file = takes_file ? weights_getter(model.name) + "(), " : "";
  if (!model.is_cuda()) return cat(model.name, "_", function, "(", file, arguments, ")");
  return cat(model.name, "_", function, "(&loaded_", model.name, ", ", file, arguments, last, ", harness::stream)");
}

/// For a function that gives nothing but, on a GPU, an error.
std::string print_setup(const EmittedModel& model, const char* function, const std::string& argument) {
  const std::string call = print_call(model, function, argument);
  return cat("[](void* memory) { ", model.is_cuda() ? cat("harness::check(", call, ", \"", function, "\")") : call,
             "; }");
}

std::string print_run(const EmittedModel& model, const std::string& state) {
  const Program& program = model.program;
  std::string arguments = program.states.empty() ? "" : ", " + state;
  const std::vector<RunParameter> parameters = parameters_of(program);
  for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
    if (lies_in_arena(parameter, program)) continue;
    arguments += cat(parameter.size != nullptr ? ", *" : ", ", "static_cast<", c_name_of(parameter.dtype()),
                     "*>(buffers[", i, "])");
  }
  if (has_pool(model)) arguments += cat(", pool_of_", model.name, "()");
  return cat("[](void* arena, [[maybe_unused]] void* state, [[maybe_unused]] void* const* buffers) -> int { return ",
             print_call(model, model.function, "arena" + arguments, ", harness::gpu_status"), "; }");
}

std::string print_copies(const Program& program, bool inward) {
  std::string copies;
  const std::vector<RunParameter> parameters = parameters_of(program);
  for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
    const Buffer* tensor = inward ? parameter.input : parameter.output;
    if (tensor == nullptr || !lies_in_arena(parameter, program)) continue;
    const std::string place = cat("static_cast<char*>(arena) + ", tensor->offset), own = cat("buffers[", i, "]");
    copies += cat("memcpy(", inward ? place : own, ", ", inward ? own : place, ", ", tensor->bytes(), "); ");
  }
  return copies.empty() ? "nullptr" : cat("[](void* arena, void* const* buffers) { ", copies, "}");
}

/// The initializer of a harness::Model.
std::string print_row(const EmittedModel& model) {
  const Program& program = model.program;
  const std::vector<RunParameter> parameters = parameters_of(program);
  const std::string upper = llvm::StringRef(model.name).upper(), type = model.name + "_state",
                    as_state = cat("static_cast<", type, "*>");
  const bool stateful = !program.states.empty();
  const auto element_bytes = [](const RunParameter& parameter) {
    return static_cast<char>(size_of(parameter.dtype()));
  };
  const auto is_shared = [](const RunParameter& parameter) { return parameter.input && parameter.output; };
  Words fields = {
      print_run(model, as_state + "(state)"),
      stateful ? print_setup(model, "reset", as_state + "(memory)") : "nullptr",
      print_copies(program, true),
      print_copies(program, false),
      upper + "_ARENA_BYTES",
      stateful ? cat("sizeof(", type, ")") : "0",
      upper + "_ARENA_ALIGNMENT",
      cat(program.sizes.size() + program.inputs.size()),
      cat(parameters.size()),
      c_string(join(parameters, "", element_bytes)),
      llvm::any_of(parameters, is_shared) ? "true" : "false",
      cat(model.profile ? model.first_kernel + program.kernels().size() : 0),
      weights_file_in(model.files) != nullptr ? cat("[] { ", weights_getter(model.name), "(); }") : "nullptr"};
  if (model.is_cuda())
    fields.insert(fields.end(),
                  {cat(program.sizes.size()), upper + "_WEIGHT_BYTES", print_setup(model, "init", "memory")});
  return cat("  {", join(fields, ",\n   "), "},\n");
}

}  // namespace

bool has_pool(const EmittedModel& model) {
  return std::ranges::count(model.files, model.name + "_pool.h", &SourceFile::name) > 0;
}

std::string print_table(const std::vector<EmittedModel>& models) {
  std::string text = "#include <string.h>\n\n#include \"models.h\"\n";
  for (const EmittedModel& model : models) {
    if (model.function != "run") continue;
    text += cat("#include \"emitted/", model.name, ".h\"\n");
    if (model.is_cuda()) text += cat("#include \"gpu.h\"\nstatic ", model.name, "_model loaded_", model.name, ";\n");
    if (has_pool(model)) text += print_pool(model.name);
    if (weights_file_in(model.files) != nullptr) text += declare_weights_getter(model.name) + ";\n";
    if (model.profile) text += print_hook(model.name, "begin") + print_hook(model.name, "end");
  }
  return cat(text, "\nconst harness::Model harness::kModels[] = {\n", join(models, "", print_row), "};\n");
}

}  // namespace ingot
