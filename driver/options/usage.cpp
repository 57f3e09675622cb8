#include "driver/usage/usage.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <CLI/CLI.hpp>

#include "passes/pipeline.h"

namespace ingot {
namespace {

using Value = OptionUsage::Value;

bool accepts(CLI::Option& option, const std::string& word) {
  option.clear();
  try {
    option.add_result(word)->run_callback();
    return true;
  } catch (const CLI::Error&) {
    return false;
  }
}

/// Asks the option itself, so that no second list of its values can go stale.
Words choices_of(CLI::Option& option) {
  if (accepts(option, "anything")) return {};
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(option.get_description(), words, " ,;:()`");
  Names candidates;
  for (const llvm::StringRef word : words) {
    if (llvm::isAlpha(word.front())) candidates.insert(word.str());
  }
  for (const PassInfo& pass : optional_passes()) candidates.emplace(pass.name);
  std::erase_if(candidates, [&](const std::string& word) { return !accepts(option, word); });
  return {candidates.begin(), candidates.end()};
}

Value value_in_form(llvm::StringRef form) {
  if (form == "DIR" || form == "FOLDER") return Value::Folder;
  return form == "MODEL" || form.contains("FILE") || form.contains('.') ? Value::File : Value::Text;
}

class Reader {
 public:
  CommandUsage read(CLI::App& app) {
    CommandUsage usage{app.get_name(), app.get_description(), app.get_footer()};
    for (CLI::Option* option : app.get_options())
      (option->nonpositional() ? usage.options : usage.positionals).push_back(read(*option));
    for (CLI::App* command : app.get_subcommands({})) usage.commands.push_back(read(*command));
    return usage;
  }

 private:
  OptionUsage read(CLI::Option& option) {
    OptionUsage usage{
        .help = option.get_description(), .group = option.get_group(), .is_required = option.get_required()};
    for (const std::string& name : option.get_snames()) usage.flags.push_back("-" + name);
    for (const std::string& name : option.get_lnames()) usage.flags.push_back("--" + name);
    if (option.get_items_expected_max() == 0) return usage;
    usage.form = usage.flags.empty() ? option.get_name() : option.get_type_name();
    usage.is_repeatable = option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
    usage.value = value_in_form(usage.form);
    if (usage.value != Value::Text) return usage;
    const auto [known, is_new] = choices_.try_emplace(option.get_name() + usage.form);
    if (is_new) known->second = choices_of(option);
    usage.choices = known->second;
    if (!usage.choices.empty()) usage.value = Value::Choice;
    return usage;
  }

  std::map<std::string, Words> choices_;  ///< By flag and form, which mean the same in every command.
};

void print_and_stop(CLI::App& app, std::string (*write)(const CommandUsage&)) {
  llvm::outs() << write(Reader().read(app));
  throw CLI::Success();
}

}  // namespace

void add_usage_commands(CLI::App& app) {
  static const std::map<std::string, std::string (*)(const CommandUsage&)> kShells = {
      {"bash", bash_completion}, {"fish", fish_completion}, {"zsh", zsh_completion}};
  CLI::App& completion = *app.add_subcommand("completion", "Print a script that completes Ingot's commands in a shell");
  completion.group("Commands")->footer(R"(Examples:
  source <(ingot completion bash)
  source <(ingot completion zsh)
  ingot completion fish | source
)");
  CLI::Option* shell = completion.add_option("SHELL", "bash, zsh or fish")->required()->check(CLI::IsMember(kShells));
  completion.final_callback([&app, shell] { print_and_stop(app, kShells.at(shell->as<std::string>())); });

  app.add_subcommand("manual", "Print the manual page")
      ->group("Commands")
      ->footer("Examples:\n  ingot manual | man -l -\n")
      ->final_callback([&app] { print_and_stop(app, manual_page); });
}

}  // namespace ingot
