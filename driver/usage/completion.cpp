#include <llvm/ADT/STLExtras.h>

#include "codegen/code.h"
#include "driver/usage/usage.h"

namespace ingot {
namespace {

using Value = OptionUsage::Value;

std::string escaped(llvm::StringRef text, llvm::StringRef special) {
  return join(text, "", [&](char letter) { return cat(special.contains(letter) ? "\\" : "", letter); });
}

/// In double quotes, for bash and zsh.
std::string quoted(llvm::StringRef text) { return cat('"', escaped(text, "\\\"$`"), '"'); }

std::string bash_offer(const OptionUsage& option) {
  switch (option.value) {
    case Value::Choice: return "words=" + quoted(join(option.choices, " "));
    case Value::File: return "compopt -o default";
    case Value::Folder: return "compopt -o dirnames";
    default: return ":";
  }
}

std::string bash_flags(const CommandUsage& command) {
  return join(command.options, " ", [](const OptionUsage& option) { return join(option.flags, " "); });
}

void add_bash_case(Code& code, const CommandUsage& command) {
  code.line("    ", command.name, ")\n      case $previous in");
  for (const OptionUsage& option : command.options) {
    if (option.value != Value::None) code.line("        ", join(option.flags, " | "), ") ", bash_offer(option), " ;;");
  }
  code.line("        *) if [[ $word == -* ]]; then words=", quoted(bash_flags(command)), "; else ",
            command.positionals.empty() ? ":" : bash_offer(command.positionals[0]), "; fi ;;");
  code.line("      esac ;;");
}

std::string zsh_action(const OptionUsage& option) {
  if (option.value == Value::None) return "";
  const std::string action = option.value == Value::Choice   ? cat("(", join(option.choices, " "), ")")
                             : option.value == Value::File   ? "_files"
                             : option.value == Value::Folder ? "_files -/"
                                                             : " ";
  return cat(":", escaped(option.form, ":"), ":", action);
}

std::string zsh_specifications(const CommandUsage& command) {
  Words lines;
  for (const OptionUsage& option : command.options) {
    for (const llvm::StringRef flag : option.flags) {
      // Where the value may be: after `=` or right after a short flag, or else in the next word.
      const char* place = option.value == Value::None ? "" : flag.starts_with("--") ? "=" : "+";
      lines.push_back(cat(option.is_repeatable ? "*" : "", flag, place, "[", escaped(option.help, "\\[]"), "]",
                          zsh_action(option)));
    }
  }
  for (const OptionUsage& each : command.positionals) lines.push_back((each.is_required ? "" : ":") + zsh_action(each));
  return join(lines, "", [](const std::string& line) { return " \\\n      " + quoted(line); });
}

std::string fish_quoted(llvm::StringRef text) { return cat("'", escaped(text, "\\'"), "'"); }

std::string fish_rule(const std::string& condition, const OptionUsage& option) {
  std::string rule = "complete -c ingot -n " + fish_quoted(condition);
  for (const llvm::StringRef flag : option.flags)
    rule += cat(flag.starts_with("--") ? " -l " : " -s ", flag.ltrim('-'));
  if (!option.flags.empty()) rule += cat(" -d ", fish_quoted(option.help), option.value == Value::None ? "" : " -r");
  switch (option.value) {
    case Value::None: return rule;
    case Value::Text: return rule + " -f";
    case Value::Choice: return rule + " -f -a " + fish_quoted(join(option.choices, " "));
    case Value::File: return rule + " -F";
    case Value::Folder: return rule + " -f -a '(__fish_complete_directories)'";
  }
  return rule;
}

}  // namespace

std::string bash_completion(const CommandUsage& program) {
  Code code;
  code.line(R"(# Written by `ingot completion bash`.
_ingot() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} words=
  # Bash makes three words of --flag=value.
  if [[ $word == = ]]; then word=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  ((COMP_CWORD > 1)) || command=
  case $command in)");
  const std::string names = join(program.commands, " ", std::mem_fn(&CommandUsage::name));
  code.line("    '') words=", quoted(cat(names, " ", bash_flags(program))), " ;;");
  for (const CommandUsage& command : program.commands) add_bash_case(code, command);
  code.line(R"(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -F _ingot ingot)");
  return code.text();
}

std::string zsh_completion(const CommandUsage& program) {
  Code code;
  code.line("#compdef ingot\n# Written by `ingot completion zsh`.\n_ingot() {\n  local -a commands=(");
  for (const CommandUsage& command : program.commands)
    code.line("    ", quoted(cat(command.name, ":", command.summary)));
  code.line("  )\n  if ((CURRENT == 2)); then\n    _arguments", zsh_specifications(program),
            " ': :{_describe command commands}'\n    return\n  fi");
  code.line("  shift words\n  ((CURRENT--))\n  case $words[1] in");
  for (const CommandUsage& command : program.commands)
    code.line("    ", command.name, ") _arguments", zsh_specifications(command), " ;;");
  code.line(R"(  esac
}
# The file is either loaded from $fpath as this function, or sourced.
if [[ $funcstack[1] == _ingot && $zsh_eval_context[-1] != file ]]; then _ingot "$@"; else compdef _ingot ingot; fi)");
  return code.text();
}

std::string fish_completion(const CommandUsage& program) {
  Code code;
  code.line(R"(# Written by `ingot completion fish`.
function __ingot_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c ingot -f)");
  for (const OptionUsage& option : program.options) code.line(fish_rule("__ingot_command_is", option));
  for (const CommandUsage& command : program.commands) {
    code.line("complete -c ingot -n __ingot_command_is -a ", command.name, " -d ", fish_quoted(command.summary));
    const std::string condition = "__ingot_command_is " + command.name;
    // Fish would offer a positional argument's files as the value of every option too.
    const std::string positional = condition + "; and not string match -qr -- '^-' (commandline -opc)[-1]";
    if (!command.positionals.empty()) code.line(fish_rule(positional, command.positionals[0]));
    for (const OptionUsage& option : command.options) code.line(fish_rule(condition, option));
  }
  return code.text();
}

}  // namespace ingot
