// The table of commands and options. Each option's callback fills in the `Arguments`, which must outlive the table.
#pragma once

#include <CLI/CLI.hpp>

#include "driver/arguments.h"

namespace ingot::options {

/// Adds every command to the program's table.
void add_commands(CLI::App& root, Arguments& arguments);

void add_compile(CLI::App& root, Arguments& arguments);
void add_inspect(CLI::App& root, Arguments& arguments);
void add_report(CLI::App& root, Arguments& arguments);
void add_run(CLI::App& root, Arguments& arguments);
void add_verify(CLI::App& root, Arguments& arguments);
void add_bench(CLI::App& root, Arguments& arguments);
void add_opt(CLI::App& root, Arguments& arguments);
void add_stub(CLI::App& root, Arguments& arguments);
void add_module(CLI::App& root, Arguments& arguments);
void add_audit(CLI::App& root, Arguments& arguments);

/// A command that takes a model. `add_commands` gives it the model options.
CLI::App& add_command(CLI::App& root, Arguments& arguments, Command command, const std::string& name,
                      const std::string& summary, const std::string& examples);
void add_model_options(CLI::App& app, Arguments& arguments);
/// Once all is parsed, throws a CLI::ValidationError for options that do not go with the target.
void check_target(const CLI::App& command, const Arguments& arguments);

/// --weights for every command that takes a model, and more for `compile` and `run`.
void add_embedding_options(CLI::App& app, Arguments& arguments);
/// Once all is parsed, gives a package its usual target, or throws a CLI::ValidationError.
void settle_embedding(const CLI::App& command, Arguments& arguments);

/// --inputs, and with it --steps.
CLI::Option* add_inputs(CLI::App& app, Arguments& arguments);
CLI::Option* add_tolerance(CLI::App& app, Arguments& arguments);
/// --cxx and --cxxflags, for a command that builds emitted code.
void add_toolchain(CLI::App& app, Arguments& arguments);

using Take = std::function<void(const std::string&)>;

/// An option with one value, which `take` refuses by throwing an Error.
CLI::Option* add_value(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                       const Take& take);
CLI::Option* add_path(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                      std::string& path);

}  // namespace ingot::options
