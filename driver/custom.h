// The driver's part of custom operators: loading them, reporting on them, and the commands `stub` and `audit`.
#pragma once

#include <llvm/Support/JSON.h>

#include "driver/arguments.h"
#include "driver/process.h"
#include "frontend/custom/library.h"

namespace ingot {

using frontend::custom::Library;

/// Runs ingot-clang, which reads the sources as the target's compiler would. Gives its output, or throws Clang's
/// diagnostics after `failure`.
std::string ask_clang(Words request, const Target& target, const std::string& failure);

/// What the files of --ops define. Null if there are none.
std::shared_ptr<Library> load_library(const Arguments& arguments);

/// For each definition that some node could have got, but none did, the reason.
std::vector<std::string> unused_definitions(const Library& library);
std::string choices_as_text(const Library& library);
llvm::json::Array choices_as_json(const Library& library);

void write_stubs(const Arguments& arguments);
/// Prints what it finds. True if that is nothing.
bool audit(const Arguments& arguments);

}  // namespace ingot
