#include "codegen/emit.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "codegen/code.h"
#include "codegen/cpu/function.h"
#include "codegen/cpu/shared_work.h"
#include "codegen/externs.h"
#include "codegen/files.h"
#include "codegen/paths.h"
#include "codegen/pool.h"
#include "codegen/weights_file.h"
#include "ir/target_list.h"

namespace ingot {
namespace {

// A C++ compiler's time grows faster than a function's length, so a very long program is printed in parts.
constexpr size_t kLongProgram = 2000, kLongestPart = 250, kShortestPart = 16;

// The step after a call, loop or branch, or else the step itself. What follows a symbol must see its variable.
size_t after_statement(const std::vector<Step>& steps, size_t now, size_t limit) {
  const auto opens = [&](size_t step) {
    return steps[step].kind == Step::Kind::Loop || steps[step].kind == Step::Kind::If;
  };
  if (!opens(now)) return steps[now].kind == Step::Kind::Call ? now + 1 : now;
  for (size_t end = now, depth = 0; end < limit; ++end) {
    if (opens(end)) ++depth;
    if (steps[end].kind == Step::Kind::End && --depth == 0) return end + 1;
  }
  return now;
}

// Past the whole statements from `first` on that fit in a part.
size_t end_of_part(const std::vector<Step>& steps, size_t first) {
  const size_t limit = std::min(first + kLongestPart, steps.size());
  size_t end = first;
  while (end < limit && after_statement(steps, end, limit) > end) end = after_statement(steps, end, limit);
  return end;
}

class SourcePrinter {
 public:
  SourcePrinter(const Interface& interface, FunctionTable& functions)
      : program_(interface.program()),
        interface_(interface),
        functions_(functions),
        kernel_number_(interface.first_kernel()) {}

  void print_run() {
    for (const Size& size : program_.sizes)
      check_and_name(calls, interface_.parameter(size), size.symbol, size.range,
                     interface_.constant("SIZE_OUT_OF_RANGE"));
    // A part's frame would not be in a microcontroller's allowance for the stack.
    const bool in_parts = program_.steps.size() > kLongProgram && !interface_.options().target.is_microcontroller();
    for (size_t now = 0; now < program_.steps.size();) {
      const size_t end = std::max(in_parts ? end_of_part(program_.steps, now) : now, now + 1);
      const bool apart = end - now >= kShortestPart;
      if (apart) calls.open("if (const int status = [&]() INGOT_KERNEL");
      for (; now < end; ++now) print_step(program_.steps[now], interface_.first_step() + now);
      if (!apart) continue;
      calls.line("return ", interface_.constant("OK"), ";");
      calls.close("()) return status;");
    }
    for (const auto& [id, name] : interface_.shapes())
      report_shape(calls, program_.buffers[id].type.shape, name, name + " != nullptr");
  }

  void print_reset() {
    calls.line("INGOT_LIBC(memset)(state, 0, sizeof *state);");
    for (size_t k = 0; k < program_.reset.size(); ++k) call(program_.reset[k], program_.steps.size() + k);
  }

  Code calls;
  Names used;  ///< Parameters of the model's function.

 private:
  std::string pointer(int id) {
    const Buffer& buffer = program_.buffers[id];
    const char* type = c_name_of(buffer.type.dtype);
    if (buffer.storage == Storage::Weight) return cat("weights<", type, ">(", interface_.weight(id), ")");
    if (buffer.storage == Storage::Local) return cat("&local", id);
    if (buffer.storage == Storage::State) return cat(*used.insert("state").first, "->", interface_.parameter(id));
    if (!program_.in_arena(id)) return *used.insert(interface_.parameter(id)).first;
    used.insert("arena");
    return cat("at<", type, ">(arena, ", buffer.offset, ")");
  }

  void call(const Kernel& kernel, size_t step) {
    if (does_nothing(kernel, program_)) return;
    const std::string begun =
        functions_.begin_call(print_function(kernel, program_), kernel, step, [&](int id) { return pointer(id); });
    const std::string text = finish_call(begun, kernel, "parallel");
    if (kernel.sharing) used.insert("parallel");
    if (!kernel.can_fail()) return calls.line(text, ";");
    calls.line("if (!", text, ") return ", interface_.constant("INDEX_OUT_OF_RANGE"), ";");
  }

  void call_between_hooks(const Kernel& kernel, size_t step) {
    const bool hooked = interface_.options().firmware.profile;
    if (hooked) calls.line(interface_.hook("begin"), "(", kernel_number_, ");");
    call(kernel, step);
    if (hooked) calls.line(interface_.hook("end"), "(", kernel_number_++, ");");
  }

  void call_for_band(const Kernel& kernel, const Band& band, size_t step) {
    const std::string first = c_variable("$first"), rows = c_variable("$rows");
    calls.open("if (const Index ", first, " = ", c_index(band.first), ", ", rows, " = ", c_index(band.end), " - ",
               first, "; ", rows, " > 0)");
    call_between_hooks(kernel, step);
    calls.close();
  }

  void define_symbol(const Step& step, size_t now) {
    const std::string local = cat("local", step.kernel.store().buffer);
    calls.line(c_name_of(step.kernel.store().dtype), " ", local, " = 0;");
    call(step.kernel, now);
    check_and_name(calls, local, step.symbol, step.range,
                   interface_.constant(step.fills_cache ? "CACHE_FULL" : "SIZE_OUT_OF_RANGE"));
  }

  void print_step(const Step& step, size_t now) {
    const std::string trip = c_variable(step.symbol);
    switch (step.kind) {
      case Step::Kind::Call:
        return step.kernel.band ? call_for_band(step.kernel, *step.kernel.band, now)
                                : call_between_hooks(step.kernel, now);
      case Step::Kind::Symbol: return define_symbol(step, now);
      case Step::Kind::Loop:
        return calls.open("for (Index ", trip, " = 0; ", trip, " < ", c_index(step.trips),
                          step.buffer < 0 ? "" : " && *" + pointer(step.buffer), "; ++", trip, ")");
      case Step::Kind::If: return calls.open("if (*", pointer(step.buffer), ")");
      case Step::Kind::Else: return calls.reopen("else");
      case Step::Kind::End: return calls.close();
    }
  }

  const Program& program_;
  const Interface& interface_;
  FunctionTable& functions_;
  size_t kernel_number_;
};

std::string print_entries(const Interface& interface, FunctionTable& functions, const std::string& space) {
  const Program& program = interface.program();
  SourcePrinter printer(interface, functions);
  printer.calls.open(interface.signature());
  printer.calls.line("using namespace ", space, ";");
  const auto is_floating = [](const Buffer& buffer) { return is_float(buffer.type.dtype); };
  const bool flushes = !program.states.empty() && std::ranges::any_of(program.buffers, is_floating);
  if (flushes) printer.calls.open("return with_subnormals_flushed([&]");
  printer.print_run();
  Names parameters = {"arena"};
  if (!program.states.empty()) parameters.insert("state");
  if (interface.options().external_weights) parameters.insert("loaded");
  if (interface.options().target.threads > 1) parameters.insert("parallel");
  for (const int id : interface.parameters()) parameters.insert(interface.parameter(id));
  for (const std::string& name : parameters) {
    if (!printer.used.contains(name)) printer.calls.line("static_cast<void>(", name, ");");
  }
  printer.calls.line("return ", interface.constant("OK"), ";");
  if (flushes) printer.calls.close(");");
  printer.calls.close();
  if (!program.states.empty()) {
    printer.calls.open("\n", interface.reset_signature());
    printer.calls.line("using namespace ", space, ";");
    if (interface.options().external_weights) printer.calls.line("static_cast<void>(loaded);");
    printer.print_reset();
    printer.calls.close();
  }
  return printer.calls.text();
}

Sources print_one_path(const Interface& interface, const std::string& space) {
  const Printed printed = print_functions(interface, space);
  const std::string source = cat(in_private_namespace(space, printed.kernels), "\n", printed.entries);
  const std::string runtime =
      cat(interface.banner(), "#pragma once\n\n",
          runtime_preamble(interface.options().target, interface.has_wide_indices()), runtime_for(source, space));
  return {{{interface.options().name + "_runtime.h", runtime}}, source};
}

}  // namespace

std::string in_private_namespace(const std::string& space, const std::string& text) {
  return cat("namespace {\nnamespace ", space, " {\n", text, "\n}  // namespace ", space, "\n}  // namespace\n");
}

Printed print_functions(const Interface& interface, const std::string& space) {
  FunctionTable functions;
  const std::string entries =
      join(interface.functions(), "\n", [&](const Interface* each) { return print_entries(*each, functions, space); });
  return {functions.definitions("INGOT_KERNEL"), entries};
}

std::vector<std::string> build_flags(const EmitOptions& options) {
  return options.target.paths.empty() ? options.target.flags : std::vector<std::string>{};
}

std::vector<SourceFile> emit_cpp(const Program& program, const EmitOptions& options) {
  if (options.external_weights && options.fingerprint.empty())
    return emit_cpp(program, with_fingerprint(program, options));
  if (options.target.is_gpu()) return emit_cuda(program, options);
  const Interface interface(program, options);
  const std::string &name = options.name, space = name + "_kernels";
  const bool has_paths = is_list(options.target);
  const Sources sources = (has_paths ? print_paths : print_one_path)(interface, space);
  const std::optional<SourceFile> ops = user_code(program, options, interface.banner(), space);
  // A path's header has kernels, which need the weights and the user's code before them.
  const std::string own = join(sources.headers, "", [](const SourceFile& file) { return include_of(file); });
  std::vector<SourceFile> files;
  files.push_back({name + ".h", interface.header()});
  files.push_back({name + ".cpp", cat(interface.banner(), "#include \"", name, ".h\"\n", has_paths ? "" : own,
                                      include_of(ops), "\n", interface.weight_declarations(), interface.default_hooks(),
                                      has_paths ? own : "\n", sources.text)});
  if (ops) files.push_back(*ops);
  llvm::append_range(files, sources.headers);
  files.push_back(interface.weight_definitions());
  if (options.external_weights) files.push_back(interface.weights_file());
  if (!options.firmware.arena_section.empty()) files.push_back(interface.arena_definition());
  if (options.target.threads > 1) llvm::append_range(files, emit_pool(interface));
  return files;
}

}  // namespace ingot
