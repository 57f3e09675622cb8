// The command line as plain data, from which shell completion and the manual page are written.
#pragma once

#include "driver/process.h"

namespace CLI {
class App;
}

namespace ingot {

struct OptionUsage {
  enum class Value : uint8_t { None, Text, Choice, File, Folder };

  Words flags;       ///< As typed. None for a positional argument.
  std::string form;  ///< What stands for its value: `DIR`.
  std::string help, group;
  Value value = Value::None;
  Words choices;
  bool is_required = false, is_repeatable = false;

  bool operator==(const OptionUsage&) const = default;
};

struct CommandUsage {
  std::string name, summary;
  std::string footer;  ///< Paragraphs, and indented lines under headings.
  std::vector<OptionUsage> positionals, options;
  std::vector<CommandUsage> commands;
};

/// Adds `completion` and `manual`, which print as soon as they are parsed.
void add_usage_commands(CLI::App& app);

std::string bash_completion(const CommandUsage& program);
std::string zsh_completion(const CommandUsage& program);
std::string fish_completion(const CommandUsage& program);
/// In roff.
std::string manual_page(const CommandUsage& program);

}  // namespace ingot
