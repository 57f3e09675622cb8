#include "driver/arguments.h"

#include <llvm/Support/FormatVariadic.h>

#include "driver/options/options.h"
#include "driver/usage/usage.h"
#include "ir/suggest.h"
#include "passes/pipeline.h"

namespace ingot {
namespace {

constexpr const char* kOverview = R"(Examples:
  ingot compile model.onnx -o generated
  ingot inspect model.onnx --dim batch=1
  ingot verify model.onnx --inputs in.npz --expected out.npz

`ingot COMMAND --help` gives a command's options.
Exit status: 0 done, 1 refused or mismatch, 2 wrong usage.)";

std::string list_passes() {
  return "\nPasses:\n" + join(optional_passes(), "\n", [](const PassInfo& pass) {
           return llvm::formatv("  {0,-22} {1}", pass.name, pass.summary).str();
         });
}

std::vector<std::string> flags_of(const CLI::App& app) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

/// What is wrong with a flag that the command lacks.
std::string unknown_flag(const CLI::App& root, const CLI::App& command, const std::string& flag) {
  const auto owners =
      root.get_subcommands([&](const CLI::App* other) { return other->get_option_no_throw(flag) != nullptr; });
  const std::string complaint = cat(&command == &root ? "ingot" : command.get_name(), " has no option ", flag);
  if (owners.empty()) return complaint + did_you_mean(flag, flags_of(command));
  return cat(complaint, "; it goes with ", join(owners, ", ", std::mem_fn(&CLI::App::get_name)));
}

// A mistyped word comes first, since it is why a required option is missing.
std::string complaint_for(const CLI::App& root, const CLI::Error& error) {
  const std::vector<CLI::App*> chosen = root.get_subcommands();
  const CLI::App& command = chosen.empty() ? root : *chosen[0];
  for (const std::string& word : root.remaining(/*recurse=*/true)) {
    if (word.starts_with('-') && word != "--") return unknown_flag(root, command, word.substr(0, word.find('=')));
    if (!chosen.empty()) continue;
    return cat("there is no command '", word, "'",
               did_you_mean(word, root.get_subcommands({}), std::mem_fn(&CLI::App::get_name)));
  }
  return error.what();
}

std::string failure_message(const CLI::App* root, const CLI::Error& error) {
  const std::vector<CLI::App*> chosen = root->get_subcommands();
  return cat("ingot: error: ", complaint_for(*root, error), "\nSee `ingot ",
             chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help`.\n");
}

/// `ingot help COMMAND` is `ingot COMMAND --help`.
std::vector<const char*> with_help_as_flag(std::vector<const char*> words) {
  if (words.size() < 2 || llvm::StringRef(words[1]) != "help") return words;
  words.erase(words.begin() + 1);
  words.push_back("--help");
  return words;
}

}  // namespace

namespace options {

CLI::Option* add_value(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                       const Take& take) {
  const auto take_all = [flag, take](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const Error& error) {
      throw CLI::ValidationError(flag, error.what());
    }
    return true;
  };
  return app.add_option(flag, take_all, help)->type_name(form);
}

CLI::Option* add_path(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                      std::string& path) {
  return add_value(app, flag, form, help, [&path](const std::string& text) {
    require(!text.empty(), "the path is empty");
    path = text;
  });
}

CLI::App& add_command(CLI::App& root, Arguments& arguments, Command command, const std::string& name,
                      const std::string& summary, const std::string& examples) {
  CLI::App& app = *root.add_subcommand(name, summary)->group("Commands");
  app.footer("Examples:\n" + examples + list_passes());
  app.preparse_callback([&arguments, command](size_t) { arguments.command = command; });
  add_path(app, "MODEL", "", "An .onnx, .tflite, .nnp or .nntxt file, or IR text", arguments.model)->required();
  return app;
}

void add_commands(CLI::App& root, Arguments& arguments) {
  root.name("ingot")->description("Ingot compiles trained neural networks to standalone C++ or CUDA.");
  root.set_version_flag("--version", "ingot " INGOT_VERSION);
  root.require_subcommand(0, 1);
  root.footer(kOverview);
  root.get_formatter()->label("SUBCOMMAND", "COMMAND");
  root.failure_message(failure_message);
  add_compile(root, arguments);
  add_inspect(root, arguments);
  add_report(root, arguments);
  add_run(root, arguments);
  add_verify(root, arguments);
  add_bench(root, arguments);
  add_opt(root, arguments);
  add_stub(root, arguments);
  add_module(root, arguments);
  for (CLI::App* command : root.get_subcommands({})) {
    add_model_options(*command, arguments);
    add_embedding_options(*command, arguments);
  }
  add_audit(root, arguments);
  add_usage_commands(root);
}

}  // namespace options

std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments{.target = target_named("native")};
  CLI::App root;
  options::add_commands(root, arguments);
  const std::vector<const char*> words = with_help_as_flag({argv, argv + argc});
  try {
    root.parse(argc, words.data());
    for (const CLI::App* command : root.get_subcommands()) {
      options::settle_embedding(*command, arguments);
      options::check_target(*command, arguments);
    }
  } catch (const CLI::ParseError& error) {
    return root.exit(error) == 0 ? Exit::Done : Exit::WrongUsage;
  }
  if (!root.get_subcommands().empty()) return arguments;
  llvm::errs() << root.help();
  return Exit::WrongUsage;
}

}  // namespace ingot
