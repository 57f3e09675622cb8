#include <llvm/Support/Path.h>

#include "driver/arguments.h"
#include "ir/contraction.h"
#include "ir/readable.h"

namespace ingot {

std::string print_options(const Arguments& arguments) {
  std::string text = "--target " + arguments.target.name;
  const auto add = [&](llvm::StringRef flag, const std::string& value) {
    text += cat(' ', flag, ' ', shell_word(value));
  };
  if (arguments.target.precision != Precision::F32) add("--precision", name_of(arguments.target.precision));
  if (arguments.target.stored_weights != Precision::F32) add("--weight-type", name_of(arguments.target.stored_weights));
  if (arguments.target.threads > 1) add("--threads", cat(arguments.target.threads));
  for (const auto& [name, size] : arguments.read.dims) add("--dim", cat(name, '=', size));
  for (const auto& [name, range] : arguments.read.ranges) add("--dim", cat(name, '=', range.lo, "..", range.hi));
  for (const auto& [name, shape] : arguments.read.shapes) add("--shape", cat(name, '=', print_shape(shape)));
  for (const auto& [name, count] : arguments.read.items) add("--items", cat(name, '=', count ? cat(*count) : "none"));
  for (const auto& [name, value] : arguments.read.constants) add("--const", cat(name, '=', value));
  if (!arguments.read.signature.empty()) add("--signature", arguments.read.signature);
  if (!arguments.read.network.empty()) add("--network", arguments.read.network);
  for (const std::string& path : arguments.read.ops) add("--ops", llvm::sys::path::filename(path).str());
  for (const std::string& path : arguments.read.parameters) add("--parameters", llvm::sys::path::filename(path).str());
  if (arguments.read.max_trips) add("--max-trips", cat(*arguments.read.max_trips));
  for (const std::string& pair : arguments.in_place) add("--in-place", pair);
  for (const std::string& pair : arguments.read.states) add("--state", pair);
  for (const auto& [name, hop] : arguments.read.hops) add("--stream", cat(name, '=', hop));
  for (const std::string& name : arguments.read.grads) add("--grad", name);
  const FirmwareOptions& firmware = arguments.firmware;
  if (arguments.external_weights) add("--weights", "external");
  if (arguments.self_test) text += " --self-test";
  if (firmware.profile) text += " --profile";
  if (!firmware.weights_section.empty()) add("--weights-section", firmware.weights_section);
  if (!firmware.arena_section.empty()) add("--arena-section", firmware.arena_section);
  if (arguments.max_ram) add("--max-ram", cat(*arguments.max_ram));
  if (arguments.io_in_arena) text += " --io-in-arena";
  for (const std::string& pass : arguments.disabled) add("--disable-pass", pass);
  return arguments.optimize ? text : text + " -O0";
}

}  // namespace ingot
