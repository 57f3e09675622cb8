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

namespace ingot::frontend::custom {
namespace {

namespace json = llvm::json;

struct Declaration {
  size_t begin = 0, end = 0;
  Names names;
  std::set<size_t> specifiers;
};

std::string real_path(llvm::StringRef path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path.str() : real.str().str();
}

// Clang's offsets still hold afterwards.
std::string without_lone_returns(std::string text) {
  for (size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\r' && text[k + 1] != '\n') text[k] = '\n';
  }
  return text;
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
      for (const json::Value& place : *entry.getArray("specifiers"))
        made.specifiers.insert(place.getAsInteger().value_or(0));
      declarations_[real_path(entry.getString("file").value_or(""))].push_back(made);
    }
  }

  std::vector<Snippet> snippets;

  void cut(const std::string& path) {
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) fail(path, ": cannot read the file: ", file.getError().message());
    if (!seen_.insert(real_path(path)).second) return;
    if (seen_.size() > 1) library_.contents += (*file)->getBuffer();
    const std::string bytes = without_lone_returns((*file)->getBuffer().str());
    const llvm::StringRef text = bytes;
    size_t done = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    for (Declaration& declaration : merged(declarations_[real_path(path)])) {
      declaration.begin = std::max(declaration.begin, done);
      widen(declaration, text, done);
      add_between(text.slice(done, declaration.begin), path);
      add_declaration(declaration, text);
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
    }
    return kept;
  }

  static std::string with_plain_line_ends(llvm::StringRef text) { return join(llvm::split(text, "\r\n"), "\n"); }

  void add_declaration(const Declaration& declaration, llvm::StringRef text) {
    Snippet snippet{with_plain_line_ends(text.slice(declaration.begin, declaration.end)), declaration.names};
    for (const size_t place : declaration.specifiers)
      snippet.specifiers.push_back(with_plain_line_ends(text.slice(declaration.begin, place)).size());
    snippets.push_back(snippet);
  }

  // A header in quotes that lies beside the file is the user's own, and is copied. Any other stays an #include.
  void add_include(llvm::StringRef line, llvm::StringRef opening, llvm::StringRef name, const std::string& path) {
    llvm::SmallString<128> beside = llvm::sys::path::is_absolute(name) ? "" : llvm::sys::path::parent_path(path);
    llvm::sys::path::append(beside, name);
    if (opening == "\"" && llvm::sys::fs::is_regular_file(beside)) {
      cut(beside.str().str());
      snippets.push_back({"\n"});
    } else if (name != "ingot/op.h") {
      snippets.push_back({.text = line.str(), .is_include = true});
    }
  }

  void add_between(llvm::StringRef given, const std::string& path) {
    const std::string text = with_plain_line_ends(given);
    const llvm::Regex include("^[ \t]*#[ \t]*include[ \t]*([<\"])([^>\"]+)"), once("^[ \t]*#[ \t]*pragma[ \t]+once");
    for (llvm::StringRef rest = text; !rest.empty();) {
      const llvm::StringRef line = rest.take_front(std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest = rest.drop_front(line.size());
      llvm::SmallVector<llvm::StringRef> parts;
      if (!in_comment_ && include.match(line, &parts)) {
        add_include(line, parts[1], parts[2], path);
      } else if (!once.match(line)) {
        snippets.push_back({line.str()});
      }
      const llvm::StringRef code = in_comment_ ? line : line.split("//").first;
      if (code.contains("/*") || code.contains("*/")) in_comment_ = code.rfind("/*") + 1 > code.rfind("*/") + 1;
    }
  }

  Library& library_;
  std::map<std::string, std::vector<Declaration>> declarations_;
  Names seen_;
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
