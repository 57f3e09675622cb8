#include "driver/package.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "codegen/weights_file.h"
#include "driver/files.h"
#include "embedded/packages.h"
#include "ir/instruction_sets.h"
#include "ir/suggest.h"

namespace ingot {
namespace {

using namespace embedded::packages;
using Files = std::vector<SourceFile>;
using Fields = std::map<llvm::StringRef, std::string>;

const Package kPackages[] = {
    {"cmake", "", nullptr, {{"CMakeLists.txt", library_cmake}}},
    {"arduino",
     "src/",
     "cortex-m4",
     {{"library.properties", library_properties}, {"examples/time_a_call/time_a_call.ino", example_ino}}},
    {"zephyr",
     "",
     "cortex-m4",
     {{"zephyr/module.yml", module_yml}, {"zephyr/Kconfig", Kconfig}, {"zephyr/CMakeLists.txt", zephyr_cmake}}},
    {"esp-idf", "", "rv32", {{"CMakeLists.txt", esp_idf_cmake}, {"idf_component.yml", idf_component_yml}}}};

// An Arduino library cannot set compiler flags, and without this the first error would be far from its cause.
constexpr const char* kArduinoCheck = R"(#if defined(__AVR__) || (defined(__cplusplus) && __cplusplus < 201703L)
#error "This model needs a 32-bit board, and -std=gnu++17 or later in the compiler.cpp.flags of its platform."
#endif
)";

std::string names_ending(const Files& files, std::initializer_list<std::string> ends) {
  std::vector<std::string> names;
  for (const SourceFile& file : files) {
    if (llvm::any_of(ends, [&](const std::string& end) { return file.name.ends_with(end); }))
      names.push_back(file.name);
  }
  return join(names, " ");
}

// The statements in the comment at the top of the header.
std::string example_call(llvm::StringRef header) {
  std::string text;
  for (llvm::StringRef line : llvm::split(header.split("\n// A complete call").second.split("\n#").first, '\n')) {
    if (line.consume_front("//   ")) text += cat("  ", line, "\n");
  }
  return text;
}

// What CMakeLists.txt needs for some targets and options only.
std::string more_cmake(const Files& files, const EmitOptions& options) {
  const Target& target = options.target;
  const std::string& name = options.name;
  std::string text;
  const auto add_options = [&](const char* condition, const std::string& flags) {
    text += cat("if(CMAKE_CXX_COMPILER_ID MATCHES \"GNU|Clang\"", condition, ")\n  target_compile_options(", name,
                " PRIVATE ", flags, ")\nendif()\n");
  };
  if (target.is_microcontroller()) {
    text += cat("# The toolchain file names the core, as in ", join(target.flags, " "), ".\n");
    add_options("", "-fno-exceptions");
  } else if (const auto flags = build_flags(options); !flags.empty()) {
    add_options(is_neon(target) ? " AND CMAKE_SYSTEM_PROCESSOR MATCHES \"aarch64|arm64\""
                                : " AND CMAKE_SYSTEM_PROCESSOR MATCHES \"x86_64|AMD64|amd64\"",
                join(flags, " "));
  }
  if (target.is_gpu()) {
    text += cat("target_compile_features(", name, " PRIVATE cuda_std_17)\ntarget_include_directories(", name,
                " SYSTEM PUBLIC \"$<BUILD_INTERFACE:${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}>\")\n");
  }
  // The flags rather than a target, so that an installed copy has nothing to find.
  if (!names_ending(files, {name + "_pool.cpp"}).empty())
    text +=
        cat("find_package(Threads REQUIRED)\ntarget_link_libraries(", name, " PRIVATE ${CMAKE_THREAD_LIBS_INIT})\n");
  if (options.external_weights) text += cat("install(FILES ", name, kWeightsExtension, " TYPE DATA)\n");
  return text;
}

Fields fields_for(const Files& files, const EmitOptions& options) {
  const std::string& name = options.name;
  return {{"NAME", name},
          {"UPPER", llvm::StringRef(name).upper()},
          {"LANGUAGES", options.target.is_gpu() ? "CXX CUDA" : "CXX"},
          {"SOURCES", names_ending(files, {".cpp", ".cu"})},
          {"HEADERS", names_ending(files, {name + ".h", name + "_self_test.h", name + "_pool.h"})},
          {"CALL", example_call(files.at(0).text)},
          {"MORE", more_cmake(files, options)}};
}

// A field's name stands between two `@`.
std::string filled_in(llvm::StringRef form, const Fields& fields) {
  std::string text;
  bool is_field = false;
  for (const llvm::StringRef part : llvm::split(form, '@'))
    text += std::exchange(is_field, !is_field) ? fields.at(part) : part.str();
  return text;
}

}  // namespace

const Package& package_named(llvm::StringRef name) {
  for (const Package& package : kPackages) {
    if (name == package.name) return package;
  }
  const auto name_of = std::mem_fn(&Package::name);
  fail("'", name, "' is not one of ", join(kPackages, ", ", name_of), did_you_mean(name, kPackages, name_of));
}

Files wrap(Files emitted, const Package& package, const EmitOptions& options, const std::string& folder) {
  const Fields fields = fields_for(emitted, options);
  if (package.name == llvm::StringRef("arduino"))
    emitted[0].text.insert(emitted[0].text.find("\n#") + 1, kArduinoCheck);
  for (SourceFile& file : emitted) {
    if (!file.name.ends_with(kWeightsExtension)) file.name.insert(0, package.source_folder);
  }
  for (const auto& [name, form] : package.files) {
    const std::string banner = llvm::StringRef(name).ends_with(".ino") ? banner_start(options.name)
                                                                       : "#" + banner_start(options.name).substr(2);
    const std::string path = path_in(folder, name);
    require(!llvm::sys::fs::is_regular_file(path) || read_file(path).starts_with(banner), "--package ", package.name,
            " would replace ", path, ", which Ingot did not write for the model '", options.name,
            "'; remove it, or give the package a folder of its own");
    emitted.push_back({name, cat(banner, INGOT_VERSION ".\n", filled_in(form, fields))});
  }
  return emitted;
}

}  // namespace ingot
