// stand-in-cc PROGRAM INCLUDE_FOLDER SOURCE...: builds any CUDA program against the stand-in.
#include "tests/stand_in/toolkit.h"

int main(int argc, char** argv) {
  try {
    ingot::require(argc > 3, "usage: stand-in-cc PROGRAM INCLUDE_FOLDER SOURCE...");
    ingot::build_on_stand_in({argv + 3, argv + argc}, {"-I", argv[2]}, argv[1]);
  } catch (const ingot::Error& error) {
    llvm::errs() << error.what() << '\n';
    return 1;
  }
  return 0;
}
