// From a planned program to standalone source files.
#pragma once

#include "ir/program.h"
#include "ir/target.h"

namespace ingot {

struct FirmwareOptions {
  bool profile = false;  ///< Whether NAME_kernel_begin and NAME_kernel_end are called around each kernel.
  std::string weights_section;
  std::string arena_section;  ///< If set, NAME_arena.cpp defines an arena there.
};

struct Gradients;
struct Path;

struct EmitOptions {
  std::string name;  ///< A C identifier that starts every file name and public symbol.
  Target target;
  std::string options;     ///< Recorded in the header, as the user would type them.
  std::string model_hash;  ///< Recorded in the header.
  FirmwareOptions firmware;
  std::shared_ptr<const Gradients> gradients;            ///< If set, NAME_backward is emitted too.
  bool external_weights = false;                         ///< They go into NAME.weights, which NAME_load checks.
  std::string fingerprint;                               ///< Of code with external weights. `emit_cpp` works it out.
  std::shared_ptr<const std::vector<Path>> later_paths;  ///< For a list of targets, the programs of all but the first.
};

struct SourceFile {
  std::string name;
  std::string text;
  /// If set, writes what follows the text. Weights are several times their size as source, so they are never held so.
  std::function<void(llvm::raw_ostream&)> rest;
};

inline llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const SourceFile& file) {
  out << file.text;
  if (file.rest) file.rest(out);
  return out;
}

/// Gives NAME.h, NAME.cpp, NAME_runtime.h and NAME_weights.cpp. With NAME in capitals for constants, the header has
///
///     NAME_ARENA_BYTES, NAME_ARENA_ALIGNMENT, NAME_OK, NAME_INDEX_OUT_OF_RANGE, NAME_SIZE_OUT_OF_RANGE
///     int NAME_run(void* arena, int64_t size..., const T* input..., T* output..., int64_t* output_shape...);
///
/// With state, it also has NAME_CACHE_FULL, the struct NAME_state and `void NAME_reset(NAME_state*)`, and a pointer to
/// the struct follows the arena.
///
/// An output that is in place has no parameter: its input is not const instead. Only outputs whose shape is not
/// fixed have a shape parameter.
///
/// For a list of targets, a header for each takes the place of NAME_runtime.h. See codegen/paths.h.
///
/// For a GPU it gives NAME.cu and NAME_kernels.cuh in place of NAME.cpp, with the interface that docs/cuda.md
/// describes.
std::vector<SourceFile> emit_cpp(const Program& program, const EmitOptions& options);

/// What GCC and Clang need for the code's full speed, besides -O2.
std::vector<std::string> build_flags(const EmitOptions& options);

/// How each of a model's files starts, whichever version wrote it.
std::string banner_start(const std::string& name);

/// Any text, made into lower-case words and digits joined by underscores that start with a letter.
std::string to_identifier(llvm::StringRef text);

}  // namespace ingot
