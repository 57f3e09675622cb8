#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/code.h"
#include "driver/usage/usage.h"

namespace ingot {
namespace {

/// So that it shows as typed, at the start of a line too.
std::string roff(llvm::StringRef text) {
  static const std::map<char, const char*> kEscapes = {{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                       {'`', "\\(ga"}, {'"', "\\(dq"}, {'~', "\\(ti"}};
  const auto escape = [](char letter) { return kEscapes.contains(letter) ? kEscapes.at(letter) : cat(letter); };
  return (text.starts_with('.') ? "\\&" : "") + join(text, "", escape);
}

std::string term_of(const OptionUsage& option, const Words& flags) {
  const std::string bold = join(flags, ", ", [](const std::string& flag) { return cat("\\fB", roff(flag), "\\fR"); });
  return option.form.empty() ? bold : cat(bold, flags.empty() ? "" : " ", "\\fI", roff(option.form), "\\fR");
}

std::string synopsis_of(const CommandUsage& command) {
  std::string text = cat("\\fBingot ", command.name, "\\fR");
  for (const OptionUsage& each : command.positionals)
    text += each.is_required ? " " + term_of(each, {}) : cat(" [", term_of(each, {}), "]");
  for (const OptionUsage& option : command.options) {
    if (option.is_required) text += " " + term_of(option, {option.flags[0]});
  }
  return text + (command.options.size() > 1 ? " [\\fIOPTION\\fR...]" : "");
}

/// Lines that are indented keep their form.
std::vector<std::string> paragraphs_of(llvm::StringRef footer) {
  std::vector<std::string> paragraphs;
  for (const llvm::StringRef paragraph : llvm::split(footer, "\n\n")) {
    if (paragraph.trim().empty()) continue;
    const std::string lines = join(llvm::split(paragraph.trim('\n'), '\n'), "\n", roff);
    paragraphs.push_back(paragraph.contains("\n  ") ? cat(".PP\n.nf\n", lines, "\n.fi") : ".PP\n" + lines);
  }
  return paragraphs;
}

/// What several commands have in common is said once, after them all.
class Manual {
 public:
  explicit Manual(const CommandUsage& program) : program_(program) {}

  std::string write() {
    page_.line(".TH INGOT 1 \"\" \"Ingot " INGOT_VERSION "\"\n.nh\n.ad l\n.SH NAME");
    page_.line("ingot \\- compile trained neural networks to standalone C++ or CUDA\n.SH SYNOPSIS");
    page_.line(join(program_.commands, "\n.br\n", synopsis_of), "\n.SH DESCRIPTION\n", roff(program_.summary));
    for (const std::string& paragraph : paragraphs_of(program_.footer)) page_.line(paragraph);
    for (const OptionUsage& option : program_.options) add_option(option);
    page_.line(".SH COMMANDS");
    for (const CommandUsage& command : program_.commands) add_command(command);
    add_shared_options();
    page_.line(".SH NOTES");
    for (const std::string& paragraph : shared_paragraphs_) page_.line(paragraph);
    page_.line(
        ".SH SEE ALSO\nThe full manual is in \\fIshare/doc/ingot/docs\\fR, under the prefix of the installation.");
    return page_.text();
  }

 private:
  void add_option(const OptionUsage& option) {
    page_.line(".TP\n", term_of(option, option.flags), "\n", roff(option.help));
  }

  template <class Item>
  static void add_once(std::vector<Item>& items, const Item& item) {
    if (!llvm::is_contained(items, item)) items.push_back(item);
  }

  bool is_shared(const std::string& paragraph) const {
    const auto has_it = [&](const CommandUsage& each) {
      return llvm::is_contained(paragraphs_of(each.footer), paragraph);
    };
    return llvm::count_if(program_.commands, has_it) > 1;
  }

  void add_command(const CommandUsage& command) {
    page_.line(".SS ", command.name, "\n", roff(command.summary), ".");
    for (const OptionUsage& each : command.positionals) add_option(each);
    std::vector<std::string> groups;
    for (const OptionUsage& option : command.options) {
      if (option.group != program_.options[0].group) {
        add_once(groups, llvm::StringRef(option.group).upper());
        add_once(shared_options_, option);
      } else if (!llvm::is_contained(program_.options, option)) {
        add_option(option);
      }
    }
    if (!groups.empty()) page_.line(".PP\nIt also takes the ", join(groups, " and the "), ".");
    for (const std::string& paragraph : paragraphs_of(command.footer)) {
      if (is_shared(paragraph)) {
        add_once(shared_paragraphs_, paragraph);
      } else {
        page_.line(paragraph);
      }
    }
  }

  void add_shared_options() {
    std::ranges::stable_sort(shared_options_, {}, &OptionUsage::group);
    std::string group;
    for (const OptionUsage& option : shared_options_) {
      if (std::exchange(group, option.group) != option.group) page_.line(".SH ", llvm::StringRef(group).upper());
      add_option(option);
    }
  }

  const CommandUsage& program_;
  Code page_;
  std::vector<OptionUsage> shared_options_;
  std::vector<std::string> shared_paragraphs_;
};

}  // namespace

std::string manual_page(const CommandUsage& program) { return Manual(program).write(); }

}  // namespace ingot
