#include "driver/inspecting/drawings.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "driver/inspecting/layout.h"
#include "driver/report.h"
#include "driver/utf8.h"

namespace ingot {
namespace {

namespace json = llvm::json;
using Role = Diagram::Role;

// As in page/shapes.js.
constexpr int kTitleHeight = 24, kNameHeight = 16, kMaxNames = 5;

bool is_port(const Diagram::Box& box) { return box.role == Role::Input || box.role == Role::Output; }

/// One box for all the primitives that a node became, where the last of them is, and none for constants.
Diagram by_model_node(const Diagram& primitives, const ModelNodes& nodes) {
  using Key = std::tuple<std::vector<std::string>, Role, int, size_t>;
  const auto key_of = [&](size_t k) {
    const Diagram::Box& box = primitives.boxes[k];
    return Key{box.names, box.role, box.group, is_port(box) || box.names.empty() ? k : 0};
  };
  std::map<Key, size_t> last;
  for (size_t k = 0; k < primitives.boxes.size(); ++k) last[key_of(k)] = k;
  Diagram diagram;
  std::vector<int> positions(primitives.boxes.size(), -1);
  for (size_t k = 0; k < primitives.boxes.size(); ++k) {
    Diagram::Box box = primitives.boxes[k];
    if (box.role == Role::Constant || last[key_of(k)] != k) continue;
    if (box.role == Role::Work && box.names.size() == 1) box.title = nodes.lookup(box.names[0]);
    if (box.title.empty()) box.title = primitives.boxes[k].title;
    positions[k] = diagram.add(std::move(box));
  }
  for (const auto& [from, to] : primitives.arrows)
    diagram.connect(positions[last[key_of(from)]], positions[last[key_of(to)]]);
  return diagram;
}

/// A node that has a part in several kernels goes with the weightiest, and among those with the last.
void group_by_kernel(Diagram& diagram, const Program& program) {
  const std::vector<const Kernel*> kernels = program.kernels();
  std::unordered_map<std::string, int> kernel_of;
  for (int k = 0; k < std::ssize(kernels); ++k) {
    for (const std::string& name : kernels[k]->sources) {
      int& chosen = kernel_of.try_emplace(name, k).first->second;
      if (kernels[k]->kind >= kernels[chosen]->kind) chosen = k;
    }
  }
  for (Diagram::Box& box : diagram.boxes) {
    const auto found = is_port(box) || box.names.empty() ? kernel_of.end() : kernel_of.find(box.names.back());
    box.group = box.kernel = found == kernel_of.end() ? -1 : found->second;
  }
}

void write_box(json::OStream& out, const Diagram::Box& box, const Layout::Place& at, const ModelNodes& nodes) {
  out.attribute("at", json::Array{at.x, at.y, at.width, at.height});
  out.attribute("title", to_utf8(box.title));
  out.attribute("type", box.type);
  if (is_port(box)) out.attribute("port", to_utf8(box.names[0]));
  write_nodes(out, nodes, is_port(box) ? std::vector<std::string>{} : box.names);
  out.attribute("kernel", box.kernel);
  out.attribute("group", box.group);
}

void write_drawing(json::OStream& out, const Diagram& diagram, const ModelNodes& nodes) {
  std::vector<int> heights;
  for (const Diagram::Box& box : diagram.boxes)
    heights.push_back(kTitleHeight + kNameHeight * std::min(static_cast<int>(box.names.size()), kMaxNames));
  Layout layout = lay_out(diagram, heights);
  out.attribute("width", layout.width);
  out.attribute("height", layout.height);
  out.attributeArray("boxes", [&] {
    for (size_t k = 0; k < heights.size(); ++k)
      out.object([&] { write_box(out, diagram.boxes[k], layout.boxes[k], nodes); });
  });
  out.attributeArray("arrows", [&] {
    for (const auto& arrow : diagram.arrows) {
      std::vector<int> numbers = {arrow.first, arrow.second};
      llvm::append_range(numbers, layout.curves[arrow]);
      out.value(numbers);
    }
  });
}

}  // namespace

void write_drawings(json::OStream& out, const Inquiry::Function& function, const ModelNodes& nodes) {
  Diagram before = by_model_node(function.history.as_read, nodes), after = diagram_of(function.program);
  group_by_kernel(before, function.program);
  const std::vector<const Kernel*> kernels = function.program.kernels();
  for (Diagram::Box& box : after.boxes) {
    if (box.kernel >= 0) box.title = cat(box.kernel, " ", kind_of(function.program, *kernels[box.kernel]));
  }
  out.attributeObject("before", [&] { write_drawing(out, before, nodes); });
  out.attributeObject("after", [&] { write_drawing(out, after, nodes); });
}

}  // namespace ingot
