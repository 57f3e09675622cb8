// The file is cut into snippets as text, rather than printed from Clang's tree. That keeps its comments, its macros,
// and the branches of `#if` that are for another processor.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "frontend/custom/binding.h"
#include "frontend/custom/load.h"
#include "frontend/open_file.h"

namespace ingot::frontend::custom {
namespace {

namespace json = llvm::json;

struct Declaration {
  size_t begin = 0, end = 0;
  Names names;
  std::set<size_t> specifiers;
  Names overloaded;  ///< Standard functions, qualified.
};

std::string real_path(llvm::StringRef path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path.str() : real.str().str();
}

size_t mark_size(llvm::StringRef text) { return text.starts_with("\xEF\xBB\xBF") ? 3 : 0; }

// Clang's offsets still hold afterwards.
std::string without_lone_returns(std::string text) {
  for (size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\r' && text[k + 1] != '\n') text[k] = '\n';
  }
  return text;
}

std::string with_plain_line_ends(llvm::StringRef text) { return join(llvm::split(text, "\r\n"), "\n"); }

/// The path of what an #include in quotes names, if that lies beside the file. It is then the user's own, and is
/// copied.
std::optional<std::string> own_header(llvm::StringRef line, const std::string& path) {
  llvm::SmallVector<llvm::StringRef> parts;
  if (!llvm::Regex("^[ \t]*#[ \t]*include[ \t]*\"([^\"]+)").match(line, &parts)) return {};
  llvm::SmallString<128> beside = llvm::sys::path::is_absolute(parts[1]) ? "" : llvm::sys::path::parent_path(path);
  llvm::sys::path::append(beside, parts[1]);
  return llvm::sys::fs::is_regular_file(beside) ? std::optional(beside.str().str()) : std::nullopt;
}

// Clang starts a declaration after its `[[attributes]]`, or within them.
void take_attributes(Declaration& declaration, llvm::StringRef text, size_t earliest) {
  for (llvm::StringRef before = text.slice(earliest, declaration.begin).rtrim();
       before.ends_with("[[") || (before.ends_with("]]") && before.contains("[["));) {
    if (before.substr(before.rfind('\n') + 1).contains("//")) return;
    declaration.begin = earliest + before.rfind("[[");
    before = text.slice(earliest, declaration.begin).rtrim();
  }
}

// Takes in the comment above it, and the rest of its last line if that holds no more code.
void widen(Declaration& declaration, llvm::StringRef text, size_t earliest) {
  const llvm::StringRef after = text.substr(declaration.end).ltrim();
  if (after.starts_with(";")) declaration.end = after.data() + 1 - text.data();
  const llvm::StringRef rest = text.substr(declaration.end).split('\n').first;
  if (rest.trim().empty() || rest.trim().starts_with("//"))
    declaration.end = std::min(declaration.end + rest.size() + 1, text.size());
  for (llvm::StringRef before = text.slice(earliest, declaration.begin).rtrim(" \t"); before.consume_back("\n");) {
    const size_t start = before.rfind('\n') + 1;
    if (!before.substr(start).ltrim().starts_with("//")) break;
    declaration.begin = earliest + start;
    before = before.take_front(start);
  }
}

class Cutter {
 public:
  Cutter(Library& library, const json::Array& outline) : library_(library) {
    for (const json::Value& value : outline) {
      const json::Object& entry = *value.getAsObject();
      Declaration made{static_cast<size_t>(entry.getInteger("begin").value_or(0)),
                       static_cast<size_t>(entry.getInteger("end").value_or(0))};
      for (const json::Value& name : *entry.getArray("names")) made.names.emplace(name.getAsString().value_or(""));
      for (const json::Value& name : *entry.getArray("overloaded"))
        made.overloaded.emplace(name.getAsString().value_or(""));
      for (const json::Value& place : *entry.getArray("specifiers"))
        made.specifiers.insert(place.getAsInteger().value_or(0));
      declarations_[real_path(entry.getString("file").value_or(""))].push_back(made);
    }
  }

  std::vector<Snippet> snippets;

  void cut(const std::string& path) {
    if (!seen_.insert(real_path(path)).second) return;
    const std::string bytes = read(path);
    const llvm::StringRef text = bytes;
    size_t done = mark_size(text);
    for (Declaration& declaration : merged(declarations_[real_path(path)])) {
      declaration.begin = std::max(declaration.begin, done);
      take_attributes(declaration, text, done);
      widen(declaration, text, done);
      add_between(text.slice(done, declaration.begin), path);
      add_declaration(declaration, text, path);
      done = declaration.end;
    }
    add_between(text.substr(done), path);
  }

 private:
  // One statement or macro may declare several things.
  static std::vector<Declaration> merged(std::vector<Declaration> all) {
    std::ranges::stable_sort(all, {}, &Declaration::begin);
    std::vector<Declaration> kept;
    for (Declaration& next : all) {
      if (kept.empty() || next.begin >= kept.back().end) {
        kept.push_back(next);
        continue;
      }
      kept.back().end = std::max(kept.back().end, next.end);
      kept.back().names.merge(next.names);
      kept.back().specifiers.merge(next.specifiers);
      kept.back().overloaded.merge(next.overloaded);
    }
    return kept;
  }

  std::string read(const std::string& path) {
    const std::string bytes = open_any_file(path)->getBuffer().str();
    files_read().insert(real_path(path));
    if (seen_.size() + open_.size() > 1) library_.contents += bytes;  // It has the first file already.
    return without_lone_returns(bytes);
  }

  // Within a declaration, an #include mostly brings the numbers of a table.
  std::string with_includes(llvm::StringRef text, const std::string& path) {
    const std::string plain = with_plain_line_ends(text);
    return join(llvm::split(plain, '\n'), "\n", [&](llvm::StringRef line) {
      const std::optional<std::string> header = line.contains("include") ? own_header(line, path) : std::nullopt;
      if (!header || !open_.insert(real_path(*header)).second) return line.str();
      const std::string bytes = read(*header);
      std::string whole = with_includes(llvm::StringRef(bytes).substr(mark_size(bytes)), *header);
      open_.erase(real_path(*header));
      return whole;
    });
  }

  void add_declaration(const Declaration& declaration, llvm::StringRef text, const std::string& path) {
    for (const std::string& name : declaration.overloaded)
      snippets.push_back({cat("using ", name, ";\n"), declaration.names});
    Snippet snippet{"", declaration.names};
    size_t done = declaration.begin;
    for (const size_t place : declaration.specifiers) {
      snippet.text += with_includes(text.slice(std::exchange(done, place), place), path);
      snippet.specifiers.push_back(snippet.text.size());
    }
    snippet.text += with_includes(text.slice(done, declaration.end), path);
    snippets.push_back(snippet);
  }

  void add_include(llvm::StringRef line, const std::string& path) {
    if (line.contains("<ingot/op.h>") || line.contains("\"ingot/op.h\"")) return;
    const std::optional<std::string> header = own_header(line, path);
    if (header) cut(*header);
    snippets.push_back(header ? Snippet{"\n"} : Snippet{.text = line.str(), .is_include = true});
  }

  void add_between(llvm::StringRef given, const std::string& path) {
    const std::string text = with_plain_line_ends(given);
    const llvm::Regex include("^[ \t]*#[ \t]*include[ \t]*[<\"]"), once("^[ \t]*#[ \t]*pragma[ \t]+once");
    for (llvm::StringRef rest = text; !rest.empty();) {
      const llvm::StringRef line = rest.take_front(std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest = rest.drop_front(line.size());
      if (!in_comment_ && include.match(line)) {
        add_include(line, path);
      } else if (!once.match(line)) {
        snippets.push_back({line.str()});
      }
      const llvm::StringRef code = in_comment_ ? line : line.split("//").first;
      if (code.contains("/*") || code.contains("*/")) in_comment_ = code.rfind("/*") + 1 > code.rfind("*/") + 1;
    }
  }

  Library& library_;
  std::map<std::string, std::vector<Declaration>> declarations_;
  Names seen_, open_;
  bool in_comment_ = false;
};

void place_in_section(UserSource& source, const Signature& function) {
  if (!function.options.contains("section")) return;
  const std::string section = std::get<std::string>(function.options.at("section").value({}));
  require(llvm::Regex("^[A-Za-z_.][A-Za-z0-9_.]*$").match(section), function.place, ": '", section,
          "' is not a section's name");
  for (Snippet& snippet : source.snippets) {
    if (snippet.names.contains(function.name.substr(function.name.rfind(':') + 1)) && !snippet.specifiers.empty())
      snippet.text.insert(snippet.specifiers[0], cat("__attribute__((noinline, section(\"", section, "\"))) "));
  }
}

}  // namespace

void load_cpp(Library& library, const std::string& path, llvm::StringRef outline) {
  const json::Value parsed = llvm::cantFail(json::parse(outline));
  Cutter cutter(library, *parsed.getAsArray());
  cutter.cut(path);
  const auto source = std::make_shared<UserSource>(
      UserSource{llvm::sys::path::filename(path).str(), cat("file", library.next_number()), cutter.snippets});
  for (const json::Value& value : *parsed.getAsArray()) {
    const json::Object* entry = value.getAsObject()->getObject("function");
    const std::string file = value.getAsObject()->getString("file").value_or("").str();
    const std::optional<Signature> function = entry != nullptr ? read_signature(*entry, file) : std::nullopt;
    if (!function) continue;
    place_in_section(*source, *function);
    for (const std::string& op : function->ops) {
      library.add({function->form == Extern::Form::Scalar ? Definition::Kind::Scalar : Definition::Kind::Tensors, op,
                   function->name, function->place, function->targets, !function->condition.empty(),
                   function->gradient_of, [source, signature = *function](Builder& b, const Use& use, Library& all) {
                     return bind_function(signature, source, b, use, all);
                   }});
    }
  }
}

}  // namespace ingot::frontend::custom
