#include "driver/module_entries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "codegen/code.h"
#include "codegen/files.h"
#include "driver/harness/module.h"
#include "driver/linked_weights.h"

namespace ingot {
namespace {

/// Up to its initializer. GCC would take a lambda's variables for `extern` if this were one declaration.
std::string define_entry(const std::string& function) {
  const std::string entry = "const Entry ingot_entry_" + function;
  return cat(R"(extern "C" [[gnu::visibility("default")]] )", entry, ";\n", entry, " =");
}

/// What a function's arguments start with.
std::string leading_arguments(const EmitOptions& options) {
  return options.external_weights ? weights_getter(options.name) + "(), " : "";
}

class EntryPrinter {
 public:
  EntryPrinter(const Interface& interface, std::string function)
      : interface_(interface),
        program_(interface.program()),
        name_(interface.options().name),
        function_(std::move(function)),
        ports_(joined<int>({program_.inputs, program_.outputs})) {
    for (const int id : ports_) {
      starts_.push_back(starts_.back() + program_.buffers[id].type.rank());
      if (is_copied(id) && !program_.ports_in_arena) reserve(program_.owner(id));
    }
  }

  std::string print() const {
    Code code;
    code.line("const Size ", function_, "_sizes[] = {",
              join(program_.sizes, "", [&](const Size& size) { return print_size(size); }), "{}};");
    code.line("const Port ", function_, "_ports[] = {", join(ports_, "", [&](int id) { return print_port(id); }),
              "{}};");
    code.open(define_entry(function_));
    code.line(program_.sizes.size(), ", ", program_.inputs.size(), ", ", program_.outputs.size(), ", ", function_,
              "_sizes, ", function_, "_ports,");
    code.line(arena_start_, " + ", interface_.constant("ARENA_BYTES"), ", ",
              program_.states.empty() ? "0" : cat("sizeof(", name_, "_state)"), ", ", is_steady() ? "true," : "false,");
    print_measure(code);
    code.line("[](const Call& call) { return ", name_, "_", function_, "(", leading_arguments(interface_.options()),
              join(arguments(), ", "), "); },");
    code.line(has_pool() ? "start_pool, stop_pool" : "nullptr, nullptr");
    code.close(";");
    return code.text();
  }

 private:
  bool has_pool() const { return interface_.options().target.threads > 1; }

  bool follows_from_sizes(const IndexExpr& extent) const {
    Names used;
    extent.collect_variables(used);
    for (const Size& size : program_.sizes) used.erase(size.symbol);
    return used.empty();
  }

  /// The caller's inputs are never given up, and an output is made only as large as it turns out to be.
  bool is_copied(int id) const {
    const auto takes_over = [&](int output) {
      return program_.owner(output) != output && program_.owner(output) == program_.owner(id);
    };
    return program_.ports_in_arena || llvm::any_of(program_.outputs, takes_over) ||
           !llvm::all_of(program_.buffers[id].type.shape,
                         [&](const IndexExpr& each) { return follows_from_sizes(each); });
  }

  /// Makes room before the arena for all the ports that have this buffer's memory.
  void reserve(int owner) {
    if (!offsets_.try_emplace(owner, arena_start_).second) return;
    int64_t bytes = 0;
    for (const int id : ports_) {
      if (program_.owner(id) == owner) bytes = std::max(bytes, program_.buffers[id].bytes());
    }
    arena_start_ += static_cast<int64_t>(llvm::alignTo(bytes, module::kAlignment));
  }

  bool is_steady() const {
    const auto depends_on_data = [](const Step& step) { return step.kind == Step::Kind::Symbol || step.buffer >= 0; };
    return !has_pool() && program_.sizes.empty() && llvm::none_of(program_.steps, depends_on_data);
  }

  std::string print_size(const Size& size) const {
    const std::string range = cat(size.range.lo, ", ", size.range.hi, "}, ");
    for (const auto& [input, id] : llvm::enumerate(program_.inputs)) {
      for (const auto& [axis, extent] : llvm::enumerate(program_.buffers[id].type.shape)) {
        if (extent.is_variable() && extent.name() == size.symbol) return cat("{", input, ", ", axis, ", ", range);
      }
    }
    return "{kNoInput, 0, " + range;
  }

  std::string print_port(int id) const {
    const int64_t offset = program_.ports_in_arena ? program_.buffers[id].offset
                           : is_copied(id)         ? offsets_.at(program_.owner(id))
                                                   : module::kOwnMemory;
    return cat("{", program_.buffers[id].type.rank(), ", ", offset, "}, ");
  }

  void print_measure(Code& code) const {
    code.open("[]([[maybe_unused]] const Call& call)");
    // Its first call must not race, and this function is called by one thread at a time.
    if (interface_.options().external_weights) code.line(weights_getter(name_), "();");
    for (const auto& [k, size] : llvm::enumerate(program_.sizes))
      code.line("[[maybe_unused]] const int64_t ", c_variable(size.symbol), " = call.sizes[", k, "];");
    size_t place = 0;
    for (const int id : ports_) {
      for (const IndexExpr& extent : program_.buffers[id].type.shape) {
        // One comes out negative only for sizes that the call refuses.
        if (follows_from_sizes(extent)) code.line("call.extents[", place, "] = greater(", c_index(extent), ", 0);");
        ++place;
      }
    }
    code.close(",");
  }

  size_t port_of(int id) const { return llvm::find(ports_, id) - ports_.begin(); }

  std::vector<std::string> arguments() const {
    std::vector<std::string> all = {cat("call.workspace + ", arena_start_)};
    if (!program_.states.empty()) all.push_back(cat("static_cast<", name_, "_state*>(call.state)"));
    for (size_t k = 0; k < program_.sizes.size(); ++k) all.push_back(cat("call.sizes[", k, "]"));
    for (const int id : interface_.parameters())
      all.push_back(cat("static_cast<", interface_.parameter_type(id), ">(call.tensors[", port_of(id), "])"));
    for (const int id : llvm::make_first_range(interface_.shapes()))
      all.push_back(cat("call.extents + ", starts_[port_of(id)]));
    if (has_pool()) all.emplace_back("static_cast<const ingot_parallel*>(call.pool)");
    return all;
  }

  const Interface& interface_;
  const Program& program_;
  const std::string name_, function_;
  const std::vector<int> ports_;
  std::vector<size_t> starts_ = {0};  ///< Of each port's extents.
  std::map<int, int64_t> offsets_;    ///< By the buffer that owns the memory.
  int64_t arena_start_ = 0;
};

std::string print_pool(const EmitOptions& options) {
  return cat("void* start_pool() { return ", options.name, "_pool_create(", options.target.threads, "); }\n",
             "void stop_pool(void* pool) { ", options.name, "_pool_destroy(static_cast<ingot_parallel*>(pool)); }\n");
}

std::string print_reset(const EmitOptions& options) {
  const std::string& name = options.name;
  return cat(define_entry("reset"), " {0, 0, 0, nullptr, nullptr, 0, sizeof(", name,
             "_state), true, [](const Call&) {},\n", "  [](const Call& call) { ", name, "_reset(",
             leading_arguments(options), "static_cast<", name, "_state*>(call.state)); return 0; },\n",
             "  nullptr, nullptr};\n");
}

}  // namespace

std::vector<std::string> entry_names(const Program& program, const EmitOptions& options) {
  std::vector<std::string> names = {"run"};
  if (options.gradients) names.emplace_back("backward");
  if (!program.states.empty()) names.emplace_back("reset");
  return names;
}

std::string print_entries(const Program& program, const EmitOptions& options) {
  const Interface interface(program, options);
  const bool has_pool = options.target.threads > 1;
  std::string entries = has_pool ? print_pool(options) : "";
  for (const auto& [function, name] : llvm::zip(interface.functions(), entry_names(program, options)))
    entries += EntryPrinter(*function, name).print();
  if (!program.states.empty()) entries += print_reset(options);
  // The intrinsics' headers would take longer to read than all the rest.
  return cat("#undef INGOT_PLAIN\n#define INGOT_PLAIN\n#include \"emitted/", options.name, ".h\"\n",
             has_pool ? cat("#include \"emitted/", options.name, "_pool.h\"\n") : "", "#include \"module.h\"\n",
             options.external_weights ? declare_weights_getter(options.name) + ";\n" : "",
             runtime_preamble(target_named("portable"), false), runtime_for(entries, "indices"),
             "\nnamespace ingot::module {\nusing namespace indices;\n", entries, "}\n");
}

}  // namespace ingot
