#include "driver/inspecting/page_data.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "driver/inspecting/drawings.h"
#include "driver/report.h"
#include "driver/utf8.h"
#include "ir/readable.h"
#include "ir/text.h"
#include "ir/work.h"

namespace ingot {
namespace {

namespace json = llvm::json;

std::string manner_of(const Program& program, const Kernel& kernel) {
  std::vector<const char*> parts;
  if (is_in_place(program, kernel)) parts.push_back("in place");
  if (kernel.band) parts.push_back("in bands");
  if (!kernel.stages.empty()) parts.push_back("staged");
  if (kernel.sharing) parts.push_back("threaded");
  return join(parts);
}

void write_kernels(json::OStream& out, const Program& program, const BenchReport* profile, const ModelNodes& nodes) {
  size_t number = 0;
  for (size_t now = 0; now < program.steps.size(); ++now) {
    if (program.steps[now].kind != Step::Kind::Call) continue;
    const Kernel& kernel = program.steps[now].kernel;
    const KernelCost* cost = profile != nullptr ? &profile->kernels.at(number++) : nullptr;
    const Work work = cost != nullptr ? profile->work_in(kernel, *cost) : work_of(program, kernel);
    out.object([&] {
      out.attribute("kind", kind_of(program, kernel));
      write_nodes(out, nodes, kernel.sources);
      out.attribute("step", now);
      out.attribute("type", cat(program.buffers[kernel.store().buffer].type));
      out.attribute("manner", manner_of(program, kernel));
      out.attribute("operations", work.operations);
      out.attribute("bytes", work.bytes);
      if (cost != nullptr) out.attribute("cost", cost->amount);
    });
  }
}

/// The kernels that touch a buffer.
struct Users {
  std::set<size_t> writers, readers;
  bool is_scratch = false;
};

std::vector<Users> users_of_buffers(const Program& program) {
  std::vector<Users> users(program.buffers.size());
  const std::vector<const Kernel*> kernels = program.kernels();
  for (size_t k = 0; k < kernels.size(); ++k) {
    for (const Term& term : kernels[k]->terms) {
      if (term.touches_memory())
        (term.kind == Term::Kind::Store ? users[term.buffer].writers : users[term.buffer].readers).insert(k);
    }
    if (kernels[k]->scratch() < 0) continue;
    users[kernels[k]->scratch()].writers.insert(k);
    users[kernels[k]->scratch()].is_scratch = true;
  }
  return users;
}

void write_blocks(json::OStream& out, const Program& program) {
  const std::vector<Users> users = users_of_buffers(program);
  const auto write = [&](int id, const std::string& title, int64_t bytes, const std::optional<Interval>& span) {
    if (!span || span->lo > span->hi || bytes == 0) return;
    out.object([&] {
      out.attribute("title", readable(title));
      out.attribute("isScratch", users[id].is_scratch);
      out.attribute("offset", program.buffers[id].offset);
      out.attribute("bytes", bytes);
      out.attribute("first", span->lo);
      out.attribute("last", span->hi);
      out.attribute("writers", json::Array(users[id].writers));
      out.attribute("readers", json::Array(users[id].readers));
    });
  };
  const auto spans = tenancies(program), margins = margin_spans(program);
  for (int id = 0; id < std::ssize(spans); ++id) {
    if (!program.in_arena(id)) continue;
    const Buffer& buffer = program.buffers[id];
    const std::string what = users[id].is_scratch ? "scratch" : cat(buffer.held_type());
    write(id, cat("b", id, " ", what, buffer.name.empty() ? "" : " " + quote(buffer.name)), buffer.bytes(), spans[id]);
    write(id, cat("b", id, " margin"), buffer.margin, margins[id]);
  }
}

void write_function(json::OStream& out, const Inquiry::Function& function, const BenchReport* profile,
                    const ModelNodes& nodes) {
  const Program& program = function.program;
  out.attribute("name", function.name);
  write_drawings(out, function, nodes);
  out.attributeArray("kernels", [&] { write_kernels(out, program, profile, nodes); });
  out.attributeObject("arena", [&] {
    out.attribute("bytes", program.arena_bytes);
    out.attribute("use", arena_use(program));
    out.attributeArray("blocks", [&] { write_blocks(out, program); });
  });
  out.attribute("operations", work_of(program).operations);
  out.attribute("weightBytes", program.weight_bytes());
  out.attribute("stateBytes", program.state_bytes);
}

}  // namespace

void write_nodes(json::OStream& out, const ModelNodes& nodes, const std::vector<std::string>& names) {
  out.attributeArray("nodes", [&] {
    for (const std::string& name : names) {
      if (const auto found = nodes.find(name); found != nodes.end()) out.value(found - nodes.begin());
    }
  });
}

std::string PageData::report() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream);
  out.object([&] {
    out.attribute("model", to_utf8(llvm::sys::path::filename(arguments.model).str()));
    out.attribute("version", INGOT_VERSION);
    out.attribute("options", to_utf8(print_options(arguments)));
    if (!profiles.empty()) out.attribute("unit", arguments.target.is_microcontroller() ? "instructions" : "seconds");
    out.attributeArray("nodes", [&] {
      for (const auto& node : inquiry.nodes())
        out.value(json::Object{{"name", to_utf8(node.first)}, {"operator", to_utf8(node.second)}});
    });
    out.attributeArray("functions", [&] {
      for (size_t k = 0; k < functions.size(); ++k)
        out.object(
            [&] { write_function(out, functions[k], profiles.empty() ? nullptr : &profiles[k], inquiry.nodes()); });
    });
  });
  return text;
}

}  // namespace ingot
