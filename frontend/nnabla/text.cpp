// Protocol Buffers parses the text. It skips an undeclared field with a warning, which says where to pick it up.
#include "frontend/nnabla/text.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

namespace ingot::frontend::nnabla {
namespace {

using google::protobuf::TextFormat;
using google::protobuf::io::ArrayInputStream;
using google::protobuf::io::Tokenizer;

/// A line and a column, from 0.
using Place = std::pair<int, int>;

struct Complaints : google::protobuf::io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {
    if (error.empty()) error = cat("line ", line + 1, ", column ", column + 1, ": ", message);
  }
  void AddWarning(int line, int column, const std::string& /*message*/) override { skipped.emplace(line, column); }

  std::string error;
  std::set<Place> skipped;  ///< Of the token after each undeclared field's name.
};

/// Each function, by where it ends, with where it starts.
using Extents = std::map<Place, std::pair<Place, const nnp::Function*>>;

Extents extents_of(const nnp::File& file, const TextFormat::ParseInfoTree& places) {
  Extents extents;
  for (int n = 0; n < file.network_size(); ++n) {
    const auto* inner = places.GetTreeForNested(nnp::File::descriptor()->FindFieldByName("network"), n);
    for (int f = 0; f < file.network(n).function_size(); ++f) {
      const auto [start, end] = inner->GetLocationRange(nnp::Network::descriptor()->FindFieldByName("function"), f);
      extents[{end.line, end.column}] = {{start.line, start.column}, &file.network(n).function(f)};
    }
  }
  return extents;
}

void add_value(Attribute& attribute, const Tokenizer::Token& token, bool negative) {
  const llvm::StringRef word = token.text;
  double number = word.equals_insensitive("true") ? 1 : 0;
  if (token.type == Tokenizer::TYPE_STRING) {
    Tokenizer::ParseStringAppend(token.text, &attribute.text);
  } else if (number == 1 || word.equals_insensitive("false") || !word.getAsDouble(number)) {
    attribute.numbers.push_back(negative ? -number : number);
    attribute.is_real |= token.type == Tokenizer::TYPE_FLOAT || !(number < 0x1p63);  // Or it is `inf` or `nan`.
  } else {
    attribute.text = token.text;
  }
}

/// Reads the well-formed value that follows a field's name. The fields of a message are attributes of their own, but
/// for the sizes in a shape.
void read_value(Tokenizer& tokens, const std::string& name, FunctionDef& into) {
  const auto accept = [&](llvm::StringRef symbols) {
    const bool found = tokens.current().type == Tokenizer::TYPE_SYMBOL && symbols.contains(tokens.current().text);
    if (found) tokens.Next();
    return found;
  };
  const auto goes_on = [&](llvm::StringRef closers) {
    return tokens.current().type != Tokenizer::TYPE_END && !accept(closers);
  };
  accept(":");
  if (accept("[")) {
    while (goes_on("]")) read_value(tokens, name, into);
  } else if (accept("{<")) {
    while (goes_on("}>")) {
      const std::string field = tokens.current().text;
      tokens.Next();
      read_value(tokens, field == "dim" ? name : field, into);
    }
  } else {
    const bool negative = accept("-");
    add_value(into.attributes[name], tokens.current(), negative);
    tokens.Next();
  }
  accept(",;");
}

Undeclared pick_up(llvm::StringRef text, Complaints& complaints, const Extents& extents) {
  ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  Tokenizer tokens(&stream, &complaints);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  Undeclared undeclared;
  while (tokens.Next()) {
    const Place place{tokens.current().line, tokens.current().column};
    if (!complaints.skipped.contains(place)) continue;
    const std::string name = tokens.previous().text;
    const auto around = extents.lower_bound(place);
    require(around != extents.end() && around->second.first < place, "line ", tokens.previous().line + 1,
            ": nnabla has no field '", name, "' there");
    FunctionDef& function = undeclared[around->second.second];
    if (name.ends_with("_param")) function.groups.push_back(name);
    read_value(tokens, name, function);
  }
  return undeclared;
}

}  // namespace

Undeclared parse_text(llvm::StringRef text, nnp::File& file) {
  require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"), "the text is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  Complaints complaints;
  TextFormat::ParseInfoTree places;
  TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(32);
  parser.RecordErrorsTo(&complaints);
  parser.WriteLocationsTo(&places);
  ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  const bool parsed = parser.Merge(&stream, &file);
  require(parsed, complaints.error);
  return complaints.skipped.empty() ? Undeclared{} : pick_up(text, complaints, extents_of(file, places));
}

}  // namespace ingot::frontend::nnabla
