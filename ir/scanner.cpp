#include "ir/scanner.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SourceMgr.h>

namespace ingot {
namespace {

bool in_word(char c) { return llvm::isAlnum(c) || c == '_'; }

}  // namespace

Scanner::Scanner(llvm::StringRef text, llvm::StringRef file_name) : text_(text), file_name_(file_name), rest_(text) {
  rest_.consume_front("\xEF\xBB\xBF");
  skip_space();
}

void Scanner::skip_space() {
  for (rest_ = rest_.ltrim(); rest_.starts_with("//"); rest_ = rest_.ltrim()) {
    rest_ = rest_.drop_until([](char c) { return c == '\n' || c == '\r'; });
  }
}

llvm::StringRef Scanner::take(size_t length, llvm::StringRef what) {
  const llvm::StringRef token = rest_.take_front(length);
  require(!token.empty(), "expected ", what);
  rest_ = rest_.drop_front(token.size());
  skip_space();
  return token;
}

bool Scanner::sees(llvm::StringRef token) const {
  const bool runs_on = rest_.size() > token.size() && in_word(token.back()) && in_word(rest_[token.size()]);
  return rest_.starts_with(token) && !runs_on;
}

bool Scanner::accept(llvm::StringRef token) { return sees(token) && !take(token.size(), token).empty(); }

void Scanner::expect(llvm::StringRef token) { require(accept(token), "expected `", token, "`"); }

llvm::StringRef Scanner::word() {
  return take(rest_.find_if_not(in_word, sees("%") || sees("$") || sees("@") ? 1 : 0), "a name");
}

llvm::StringRef Scanner::element() {
  return take(rest_.find_if_not([](char c) { return in_word(c) || c == '.' || c == '-' || c == '+'; }), "a value");
}

bool Scanner::sees_digit() const { return !rest_.empty() && llvm::isDigit(rest_[0]); }

int64_t Scanner::integer() {
  int64_t value = 0;
  require(!rest_.consumeInteger(10, value), "expected an integer");
  skip_space();
  return value;
}

std::string Scanner::string() {
  const size_t end = rest_.find('"', 1);
  require(sees("\"") && end != llvm::StringRef::npos, "expected text in quotes");
  llvm::StringRef left = take(end + 1, "text").drop_front().drop_back();
  std::string text;
  for (size_t escape = 0; (escape = left.find('\\')) != llvm::StringRef::npos; left = left.substr(escape + 3)) {
    std::string byte;
    require(left.size() >= escape + 3 && llvm::tryGetFromHex(left.substr(escape + 1, 2), byte),
            "a backslash needs two hexadecimal digits");
    text += left.take_front(escape).str() + byte;
  }
  return text + left.str();
}

void Scanner::go_to(const char* position) { rest_ = text_.drop_front(position - text_.data()); }

std::string Scanner::describe(const char* position, llvm::StringRef message) const {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text_, file_name_, false), {});
  const llvm::SMDiagnostic found =
      sources.GetMessage(llvm::SMLoc::getFromPointer(position), llvm::SourceMgr::DK_Error, "");
  return cat(file_name_, ":", found.getLineNo(), ":", found.getColumnNo() + 1, ": ", message, "\n  ",
             found.getLineContents().take_front(160));
}

}  // namespace ingot
