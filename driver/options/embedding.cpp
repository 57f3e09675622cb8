// The options that fit emitted code into a user's program and build.
#include <llvm/ADT/STLExtras.h>

#include "driver/options/options.h"
#include "driver/package.h"
#include "ir/suggest.h"

namespace ingot::options {
namespace {

bool was_given(const CLI::App& command, const char* flag) {
  const CLI::Option* option = command.get_option_no_throw(flag);
  return option != nullptr && option->count() > 0;
}

void settle_firmware_package(const CLI::App& command, Arguments& arguments) {
  const Package& package = *arguments.package;
  if (arguments.target.is_gpu() || arguments.target.threads > 1 || !arguments.target.paths.empty()) {
    throw CLI::ValidationError(
        cat("--package ", package.name,
            " is for firmware, and cannot go with CUDA, --threads or several targets; --package cmake can"));
  }
  if (was_given(command, "--target")) return;
  if (was_given(command, "--precision") || was_given(command, "--weight-type"))
    throw CLI::ValidationError(cat("--package ", package.name, " needs a --target to go with these options"));
  arguments.target = target_named(package.usual_target);
}

}  // namespace

void add_embedding_options(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Embedding options")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_value(app, "--weights", "W", "embedded (default), or external: in NAME.weights, to load at run time",
            [&arguments](const std::string& text) {
              const std::vector<std::string> known = {"embedded", "external"};
              require(llvm::is_contained(known, text), "'", text, "' is not one of ", join(known),
                      did_you_mean(text, known));
              arguments.external_weights = text == "external";
            });
  if (app.get_name() == "run")
    add_path(app, "--weights-file", "FILE", "Load these external weights, rather than the model's own",
             arguments.weights_file);
  if (app.get_name() != "compile") return;
  add_value(app, "--package", "P", "Wrap the output for cmake, arduino, zephyr or esp-idf",
            [&arguments](const std::string& name) { arguments.package = &package_named(name); });
  add_path(app, "--depfile", "FILE", "List the files that were read, for Make or Ninja", arguments.depfile);
  app.add_flag("--dry-run", arguments.dry_run, "Read and write nothing, but print the files' names and flags as JSON");
}

void settle_embedding(const CLI::App& command, Arguments& arguments) {
  if (!arguments.weights_file.empty()) {
    if (was_given(command, "--weights") && !arguments.external_weights)
      throw CLI::ValidationError("--weights-file cannot go with --weights embedded");
    arguments.external_weights = true;
  }
  if (arguments.external_weights && !arguments.firmware.weights_section.empty())
    throw CLI::ValidationError(
        "--weights-section cannot go with --weights external, where you place the file yourself");
  if (arguments.package != nullptr && arguments.package->usual_target != nullptr)
    settle_firmware_package(command, arguments);
}

}  // namespace ingot::options
