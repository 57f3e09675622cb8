#include "ir/target_list.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

#include "ir/instruction_sets.h"

namespace ingot {
namespace {

Target path_named(const std::string& name, Target path) {
  const Target& processor = target_named(name);
  path.name = name;
  path.lanes = processor.lanes;
  path.registers = processor.registers;
  path.masked = processor.masked;
  path.flags = processor.flags;
  return path;
}

}  // namespace

Target parse_target(llvm::StringRef text) {
  if (!text.contains(',')) return target_named(text);
  std::set<const Target*> listed;  // In the order of their table, which has the best first.
  for (const llvm::StringRef word : llvm::split(text, ',')) {
    require(word.trim() != "native", "a list of targets is for any machine, so name them in place of native");
    const Target& target = target_named(word.trim());
    require(is_for_x86(target), "only x86 targets and portable can share an output; compile for ", target.name,
            " on its own");
    require(listed.insert(&target).second, target.name, " is listed twice");
  }
  Target list = **listed.begin();
  for (const Target* target : listed) list.paths.push_back(target->name);
  list.name = join(list.paths, ",");
  list.flags.clear();
  return list;
}

std::vector<Target> paths_of(const Target& target) {
  if (!is_list(target)) return {target};
  std::vector<Target> paths;
  for (const std::string& name : target.paths) paths.push_back(path_named(name, target));
  return paths;
}

Target first_path(const Target& target) { return target.paths.empty() ? target : path_named(target.paths[0], target); }

}  // namespace ingot
