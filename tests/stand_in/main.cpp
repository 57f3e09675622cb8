// ingot-cuda-sim: Ingot's command line, with the stand-in in the place of nvcc and a GPU, and `cuda` as the usual
// target.
#include <llvm/ADT/STLExtras.h>

#include "driver/commands.h"
#include "tests/stand_in/toolkit.h"

int main(int argc, char** argv) {
  std::vector<const char*> words(argv, argv + argc);
  const bool has_target = llvm::any_of(words, [](llvm::StringRef word) { return word.split('=').first == "--target"; });
  if (!has_target && argc > 1 && argv[1][0] != '-') words.insert(words.begin() + 2, "--target=cuda");
  ingot::use_cuda_stand_in();
  return static_cast<int>(ingot::run_program(static_cast<int>(words.size()), words.data()));
}
