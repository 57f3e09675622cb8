#include "driver/inspecting/page.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/Compression.h>

#include "embedded/page.h"
#include "ir/readable.h"

namespace ingot {
namespace {

/// In JSON, `<` can stand only in a string. Escaped there, it cannot end the element.
std::string inside_script(llvm::StringRef json) { return join(llvm::split(json, '<'), "\\u003c"); }

std::string packed(llvm::StringRef json) {
  llvm::SmallVector<uint8_t> bytes;
  llvm::compression::zlib::compress(llvm::arrayRefFromStringRef(json), bytes);
  return llvm::encodeBase64(bytes);
}

/// Lets the modules import each other by their files' names.
std::string import_map() {
  llvm::json::Object imports;
  for (const auto& [name, text] : embedded::page::files) {
    if (name.ends_with(".js"))
      imports[llvm::StringRef(name)] = "data:text/javascript;base64," + llvm::encodeBase64(text);
  }
  return cat(llvm::json::Value(llvm::json::Object{{"imports", std::move(imports)}}));
}

}  // namespace

std::string print_page(const PageData& data) {
  using namespace embedded::page;
  return cat(start_html, "<style>\n", frame_css, views_css, "</style>\n",  //
             "<script type=\"application/json\" id=\"report\">", inside_script(printable_json(data.report())),
             "</script>\n",                                                                         //
             "<script type=\"text/plain\" id=\"details\">", packed(data.details()), "</script>\n",  //
             "<script type=\"importmap\">", import_map(), "</script>\n",                            //
             "<script type=\"module\">import \"main.js\";</script>\n");
}

}  // namespace ingot
