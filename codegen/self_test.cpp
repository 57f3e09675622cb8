#include "codegen/self_test.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "codegen/code.h"
#include "codegen/files.h"

namespace ingot {
namespace {

Type type_of_one_step(const Tensor& steps) {
  return {steps.dtype(), to_shape({steps.shape().begin() + 1, steps.shape().end()})};
}

class SelfTestPrinter {
 public:
  SelfTestPrinter(const Program& program, const EmitOptions& options, const KnownAnswer& known)
      : program_(program),
        options_(options),
        interface_(program, options),
        known_(known),
        space_(options.name + "_self_test_parts"),
        bytes_(interface_.arena_bytes()) {}

  std::vector<SourceFile> print() {
    print_function();
    const std::string name = options_.name + "_self_test";
    SourceFile source{name + ".cpp", cat(interface_.banner(), "#include \"", name, ".h\"\n",
                                         runtime_preamble(options_.target, false), runtime_for(code_.text(), space_))};
    source.rest = [arrays = arrays_, options = options_, function = code_.text()](llvm::raw_ostream& out) {
      for (const NamedTensor& array : arrays) define_bytes(out, array.name, array.tensor, options);
      out << '\n' << function;
    };
    return {{name + ".h", header()}, source};
  }

 private:
  std::string signature() const {
    return cat("int ", options_.name, "_self_test(", interface_.weights_parameter(), "void* memory)");
  }

  std::string header() const {
    Code code;
    code.line(interface_.banner(), "#pragma once\n\n#include \"", options_.name, ".h\"\n");
    code.line("// For an arena, any state and the outputs. The memory is free for other uses afterwards.");
    code.line("#define ", interface_.constant("SELF_TEST_BYTES"), " ", std::max<int64_t>(bytes_, 1), "\n");
    code.line("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    code.line("// Runs the model on ", known_.steps, known_.steps == 1 ? " known input" : " steps of known input",
              ", in memory that is aligned as an arena is. It returns ", interface_.constant("OK"), ",");
    code.line("// or the model's error status, or -1 if the first output is wrong, -2 if the second is, and so on.");
    code.line(signature(), ";\n");
    code.line("#ifdef __cplusplus\n}\n#endif");
    return code.text();
  }

  void declare(const std::string& type, const std::string& name, int64_t offset) {
    code_.line("auto* const ", name, " = at<", type, ">(memory, ", offset, ");");
  }

  int64_t reserve(int64_t bytes) {
    const auto offset = static_cast<int64_t>(llvm::alignTo(bytes_, options_.target.alignment()));
    bytes_ = offset + bytes;
    return offset;
  }

  /// The elements that this step has of a stored array.
  std::string stored(const std::string& port, const Tensor& steps) {
    arrays_.push_back({cat(options_.name, "_known_", port), steps});
    return cat("weights<", c_name_of(steps.dtype()), ">(", arrays_.back().name, ") + step * ",
               steps.size() / known_.steps);
  }

  /// An input that the model only reads stays in flash.
  bool is_in_memory(int id) const {
    const auto shares = [&](int output) { return program_.owner(output) == program_.owner(id); };
    return program_.in_arena(id) || llvm::any_of(program_.outputs, shares);
  }

  std::string name_of_port(int id) const { return program_.in_arena(id) ? cat("port", id) : interface_.parameter(id); }

  void declare_ports() {
    std::map<int, int64_t> bytes;
    for (const int id : llvm::concat<const int>(program_.inputs, program_.outputs)) {
      const Buffer& buffer = program_.buffers[id];
      if (program_.in_arena(id)) {
        declare(c_name_of(buffer.type.dtype), name_of_port(id), buffer.offset);
      } else if (is_in_memory(id)) {
        bytes[program_.owner(id)] = std::max(bytes[program_.owner(id)], buffer.bytes());
      }
    }
    for (const auto& [id, count] : bytes)
      declare(c_name_of(program_.buffers[id].type.dtype), name_of_port(id), reserve(count));
  }

  void print_call() {
    std::vector<Type> declared, given;
    for (const auto& [id, steps] : llvm::zip(program_.inputs, known_.inputs)) {
      const std::string name = name_of_port(id), from = stored(name, steps);
      declared.push_back(program_.buffers[id].type);
      given.push_back(type_of_one_step(steps));
      if (is_in_memory(id)) {
        code_.line("copy_memory(", name, ", ", from, ", ", given.back().max_bytes(), ");");
      } else {
        code_.line("const auto* const ", name, " = ", from, ";");
      }
    }
    std::string arguments = program_.states.empty() ? "memory" : "memory, state";
    const Bindings sizes = bind_sizes(program_.sizes, declared, given);
    for (const Size& size : program_.sizes) arguments += cat(", ", sizes.at(size.symbol).constant());
    for (const int id : interface_.parameters()) arguments += ", " + name_of_port(id);
    for (const auto& [id, name] : interface_.shapes()) {
      code_.line("int64_t ", name, "[", program_.buffers[id].type.rank(), "];");
      arguments += ", " + name;
    }
    if (options_.target.threads > 1) arguments += ", nullptr";
    code_.line("const int status = ", options_.name, "_run(", interface_.weights_argument(), arguments, ");");
    code_.line("if (status != ", interface_.constant("OK"), ") return status;");
  }

  void print_check(int position) {
    const int id = program_.outputs[position];
    const Tensor& steps = known_.outputs[position];
    if (const auto shape = interface_.shapes().find(id); shape != interface_.shapes().end()) {
      for (size_t axis = 1; axis < steps.shape().size(); ++axis)
        code_.line("if (", shape->second, "[", axis - 1, "] != ", steps.shape()[axis], ") return ", -1 - position, ";");
    }
    const DType dtype = steps.dtype();
    const auto element = [&](const std::string& array) { return c_cast(dtype, widened(dtype), array + "[k]"); };
    const std::string got = name_of_port(id), wanted = cat("(", stored(cat("output", position), steps), ")");
    code_.open("for (Index k = 0; k < ", steps.size() / known_.steps, "; ++k)");
    code_.line("if (",
               is_float(dtype) ? cat("!is_close(", element(got), ", ", element(wanted), ", ",
                                     c_literal(Tensor::scalar(widened(dtype), known_.allowed_errors[position])), ")")
                               : cat(got, "[k] != ", wanted, "[k]"),
               ") return ", -1 - position, ";");
    code_.close();
  }

  void print_function() {
    code_.open(signature());
    code_.line("using namespace ", space_, ";");
    if (!program_.states.empty()) {
      declare(options_.name + "_state", "state", reserve(program_.state_bytes));
      code_.line(options_.name, "_reset(", interface_.weights_argument(), "state);");
    }
    declare_ports();
    code_.open("for (Index step = 0; step < ", known_.steps, "; ++step)");
    print_call();
    for (int position = 0; position < std::ssize(program_.outputs); ++position) print_check(position);
    code_.close();
    code_.line("return ", interface_.constant("OK"), ";");
    code_.close();
  }

  const Program& program_;
  const EmitOptions& options_;
  const Interface interface_;
  const KnownAnswer& known_;
  const std::string space_;
  int64_t bytes_;  ///< Of the caller's memory, which starts with the arena.
  Code code_;
  std::vector<NamedTensor> arrays_;
};

}  // namespace

std::vector<SourceFile> emit_self_test(const Program& program, const EmitOptions& options, const KnownAnswer& known) {
  return SelfTestPrinter(program, options, known).print();
}

}  // namespace ingot
