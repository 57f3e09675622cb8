// Each line of IR is stored once, and a pass as runs of lines. So the page grows with what the passes change.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/inspecting/page_data.h"
#include "driver/inspecting/story.h"
#include "driver/utf8.h"
#include "ir/readable.h"

namespace ingot {
namespace {

namespace json = llvm::json;

class LineTable {
 public:
  /// Pairs of a first line and a count. No line is in a snapshot twice, which lets the page compare two quickly.
  std::vector<size_t> runs_of(const Snapshot& snapshot) {
    std::vector<size_t> runs;
    std::map<std::pair<int, llvm::StringRef>, int> copies;
    for (const Passage* passage : snapshot.passages) {
      for (const llvm::StringRef text : llvm::split(passage->text, '\n')) {
        const auto [known, is_new] =
            numbers_.try_emplace({passage->buffer, copies[{passage->buffer, text}]++, text}, lines_.size());
        if (is_new) lines_.push_back({text, text.data() == passage->text.data() ? passage : nullptr});
        if (runs.empty() || runs[runs.size() - 2] + runs.back() != known->second)
          runs.insert(runs.end(), {known->second, 0});
        ++runs.back();
      }
    }
    return runs;
  }

  void write(json::OStream& out, const ModelNodes& nodes) const {
    for (const Line& line : lines_) {
      out.object([&] {
        out.attribute("text", readable(line.text));
        if (line.starts != nullptr) write_nodes(out, nodes, line.starts->sources);
        if (line.starts != nullptr && line.starts->kind == Passage::Kind::Step) out.attribute("isStep", true);
      });
    }
  }

 private:
  struct Line {
    llvm::StringRef text;
    const Passage* starts;
  };

  std::vector<Line> lines_;
  std::map<std::tuple<int, int, llvm::StringRef>, size_t> numbers_;  // By the buffer stored, the copy and the text.
};

void write_passes(json::OStream& out, const History& history, const ModelNodes& nodes) {
  LineTable lines;
  out.attributeArray("passes", [&] {
    const Snapshot* before = nullptr;
    std::vector<size_t> runs;
    for (const Snapshot& snapshot : history.snapshots) {
      if (before == nullptr || before->passages != snapshot.passages) runs = lines.runs_of(snapshot);
      before = &snapshot;
      out.value(json::Object{{"name", snapshot.pass},
                             {"summary", summary_of(snapshot.pass)},
                             {"isProgram", snapshot.is_program},
                             {"runs", runs}});
    }
  });
  out.attributeArray("lines", [&] { lines.write(out, nodes); });
}

void write_stories(json::OStream& out, const History& history, const ModelNodes& nodes) {
  const auto names = llvm::make_first_range(nodes);
  for (const Story& story : stories_of(history, {names.begin(), names.end()})) {
    out.array([&] {
      for (const Event& event : story)
        out.value(
            json::Object{{"pass", event.snapshot}, {"text", readable(event.text)}, {"isDecision", event.is_decision}});
    });
  }
}

void write_sources(json::OStream& out, const Inquiry::Function& function, const Inquiry& inquiry) {
  llvm::MapVector<const std::string*, int64_t> sources;
  out.attributeArray("sourceOf", [&] {
    for (size_t now = 0; now < function.program.steps.size(); ++now) {
      if (function.program.steps[now].kind != Step::Kind::Call) continue;
      const std::string* source = inquiry.source_of(function.first_step + now);
      out.value(source == nullptr ? -1 : sources.insert({source, std::ssize(sources)}).first->second);
    }
  });
  out.attributeArray("sources", [&] {
    for (const std::string* source : llvm::make_first_range(sources)) out.value(to_utf8(*source));
  });
}

}  // namespace

std::string PageData::details() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream);
  out.array([&] {
    for (const Inquiry::Function& function : functions) {
      out.object([&] {
        write_passes(out, function.history, inquiry.nodes());
        out.attributeArray("stories", [&] { write_stories(out, function.history, inquiry.nodes()); });
        write_sources(out, function, inquiry);
      });
    }
  });
  return text;
}

}  // namespace ingot
