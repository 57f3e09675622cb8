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

/// The loops and branches that have other nodes inside them, which a recurrent layer's loop does not.
std::set<std::vector<std::string>> enclosing_nodes(const std::vector<Diagram::Box>& boxes) {
  std::set<std::vector<std::string>> found;
  for (size_t end = 0; end < boxes.size(); ++end) {
    for (size_t k = end - 1; boxes[end].role == Role::End && boxes[k].group != boxes[end].group; --k) {
      if (boxes[k].role != Role::Constant && boxes[k].names != boxes[end].names) found.insert(boxes[end].names);
    }
  }
  return found;
}

/// What is computed from sizes and constants alone, and needs no kernel, would only crowd the picture.
std::vector<bool> worth_drawing(const Diagram& primitives) {
  std::vector<bool> varies;
  for (const Diagram::Box& box : primitives.boxes) varies.push_back(box.role == Role::Input);
  for (const auto& [from, to] : primitives.arrows) varies[to] = varies[to] || varies[from];
  for (const auto& [k, box] : llvm::enumerate(primitives.boxes))
    varies[k] = box.role != Role::Constant && (varies[k] || is_port(box) || box.kernel >= 0);
  return varies;
}

/// One box for all the primitives that a node became, where the last of them is. Those of a kernel are a group.
Diagram by_model_node(const Diagram& primitives, const ModelNodes& nodes) {
  using Key = std::tuple<std::vector<std::string>, Role, int, size_t>;
  const auto enclosing = enclosing_nodes(primitives.boxes);
  const std::vector<bool> drawn = worth_drawing(primitives);
  const auto key_of = [&](size_t k) -> Key {
    const Diagram::Box& box = primitives.boxes[k];
    if (!drawn[k] || is_port(box) || box.names.empty()) return {{}, box.role, 0, k};
    return enclosing.contains(box.names) ? Key{box.names, box.role, box.group, 0} : Key{box.names, Role::Work, 0, 0};
  };
  std::map<Key, size_t> last;
  for (size_t k = 0; k < primitives.boxes.size(); ++k) last[key_of(k)] = k;
  Diagram diagram;
  std::vector<int> positions(primitives.boxes.size(), -1);
  for (size_t k = 0; k < primitives.boxes.size(); ++k) {
    Diagram::Box box = primitives.boxes[k];
    if (!drawn[k] || last[key_of(k)] != k) continue;
    if (std::get<Role>(key_of(k)) == Role::Work && box.names.size() == 1 && nodes.contains(box.names[0]))
      box.title = nodes.lookup(box.names[0]);
    box.group = box.kernel;
    positions[k] = diagram.add(std::move(box));
  }
  for (const auto& [from, to] : primitives.arrows)
    diagram.connect(positions[last[key_of(from)]], positions[last[key_of(to)]]);
  return diagram;
}

/// A node that has a part in several kernels goes with the weightiest, and among those with the last.
Diagram with_kernels(Diagram diagram, const Program& program) {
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
    if (found != kernel_of.end()) box.kernel = found->second;
  }
  return diagram;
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
  const Diagram before = by_model_node(with_kernels(function.history.as_read, function.program), nodes);
  Diagram after = diagram_of(function.program);
  const std::vector<const Kernel*> kernels = function.program.kernels();
  for (Diagram::Box& box : after.boxes) {
    if (box.kernel >= 0) box.title = cat(box.kernel, " ", kind_of(function.program, *kernels[box.kernel]));
  }
  out.attributeObject("before", [&] { write_drawing(out, before, nodes); });
  out.attributeObject("after", [&] { write_drawing(out, after, nodes); });
}

}  // namespace ingot
