#include "codegen/pool.h"

#include "codegen/code.h"
#include "embedded/pool.h"

namespace ingot {
namespace {

constexpr const char* kParallelFor = R"(#ifndef INGOT_PARALLEL_DEFINED
#define INGOT_PARALLEL_DEFINED
// A parallel-for. `run` calls `task(data, index)` once for each index from 0 to `count` - 1, on any threads and in any
// order, and returns when all have returned. No task waits for another.
typedef struct ingot_parallel {
  void (*run)(void* context, void (*task)(void* data, int index), void* data, int count);
  void* context;
} ingot_parallel;
#endif
)";

std::string create_signature(const std::string& name) { return cat("ingot_parallel* ", name, "_create(int threads)"); }
std::string destroy_signature(const std::string& name) { return cat("void ", name, "_destroy(ingot_parallel* pool)"); }

std::string pool_header(const Interface& interface, const std::string& name) {
  Code code;
  code.line(interface.banner(), "//\n// An optional pool of threads. Build ", name,
            ".cpp too, and link as C++ with -pthread.\n#pragma once\n");
  code.line("#include \"", interface.options().name, ".h\"\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
  code.line("// Starts `threads` - 1 workers, which spin for a millisecond after their last task and then sleep. Any");
  code.line("// models and callers may share a pool: one call at a time has the workers. Null if there is no memory.");
  code.line(create_signature(name), ";\n");
  code.line("// Ends the workers. No call may be using the pool, which may be null.");
  code.line(destroy_signature(name), ";\n\n#ifdef __cplusplus\n}\n#endif");
  return code.text();
}

std::string pool_source(const Interface& interface, const std::string& name) {
  const std::string space = name + "_parts";
  const auto [includes, rest] =
      llvm::StringRef(embedded::pool::pool_h).split("#pragma once\n").second.split("namespace ingot::rt {\n");
  Code code;
  code.line(interface.banner(), "#include \"", name, ".h\"\n", includes, "namespace {\nnamespace ", space, " {\n",
            rest.rsplit("}  // namespace").first, "struct Handle : Pool {\n  using Pool::Pool;");
  code.line("  static void call(void* handle, Task task, void* data, int count) {");
  code.line("    static_cast<Handle*>(handle)->run(task, data, count);\n  }");
  code.line("  ingot_parallel parallel = {call, this};\n};\n\n}  // namespace ", space, "\n}  // namespace\n");
  code.open(create_signature(name));
  code.line("auto* const handle = new (std::nothrow) ", space, "::Handle(threads);");
  code.line("return handle == nullptr ? nullptr : &handle->parallel;");
  code.close("\n");
  code.open(destroy_signature(name));
  code.line("if (pool != nullptr) delete static_cast<", space, "::Handle*>(pool->context);");
  code.close();
  return code.text();
}

}  // namespace

std::string describe_threads(const Interface& interface) {
  const EmitOptions& options = interface.options();
  return cat(
      "// Kernels share their work among up to this many tasks of the parallel-for that a call is given, such as "
      "that of\n// ",
      options.name, "_pool.h. Without one, the caller's thread does it all. The results are the same bits.\n",
      "#define ", interface.constant("THREADS"), " ", options.target.threads, "\n", kParallelFor);
}

std::vector<SourceFile> emit_pool(const Interface& interface) {
  const std::string name = interface.options().name + "_pool";
  return {{name + ".h", pool_header(interface, name)}, {name + ".cpp", pool_source(interface, name)}};
}

}  // namespace ingot
