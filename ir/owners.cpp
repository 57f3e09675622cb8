#include "ir/owners.h"

namespace ingot {

std::vector<int> owners_of(const Program& program) {
  std::vector<int> owners(program.buffers.size(), -1), chain;
  for (int id = 0; id < std::ssize(owners); ++id) {
    int first = id;
    for (; owners[first] < 0 && program.buffers[first].over >= 0; first = program.buffers[first].over)
      chain.push_back(first);
    if (owners[first] < 0) owners[first] = first;
    for (const int link : std::exchange(chain, {})) owners[link] = owners[first];
  }
  return owners;
}

bool have_one_owner(const Program& program, int a, int b) {
  if (program.in_arena(a) != program.in_arena(b) || program.buffers[a].offset != program.buffers[b].offset)
    return false;
  // Numbers mostly rise along a chain, so the later buffer soon meets the earlier.
  while (a != b) {
    if (a < b) std::swap(a, b);
    if (program.buffers[a].over < 0) return program.owner(b) == a;
    a = program.buffers[a].over;
  }
  return true;
}

}  // namespace ingot
