// One call of emitted code: start_ingot REQUEST.

#include "start.h"

/// emitted.py writes it.
extern "C" int entry(void* arena, void* const* buffers);

int main(int, char** arguments) {
  const Request request(arguments[1]);
  require(entry(allocate<char>(request.arena_bytes), request.buffers) == 0);
  request.print_outputs();
}
