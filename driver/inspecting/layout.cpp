// The time that `dot` takes grows with the square of the boxes or faster, and with the length of the arrows. So a
// diagram is cut into sections where few arrows cross, and these are laid out apart and put one below the other.
#include "driver/inspecting/layout.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "driver/files.h"
#include "driver/process.h"

namespace ingot {
namespace {

constexpr int kBoxWidth = 196, kBorder = 24;
constexpr double kPixelsPerInch = 72;
constexpr int kLeastBoxes = 80, kMostBoxes = 160;  // In a section.
constexpr int kMostRanks = 32;                     // That an arrow with a curve passes.
constexpr size_t kMostArrows = 3 * size_t{kMostBoxes};

/// Each box is as low as its readers allow, so that a short branch stays beside the place where it is used.
std::vector<int> ranks_of(const Diagram& diagram) {
  std::vector<int> earliest(diagram.boxes.size());
  for (const auto& [from, to] : diagram.arrows) earliest[to] = std::max(earliest[to], earliest[from] + 1);
  std::vector<int> ranks = earliest;
  int last = -1;
  for (const auto& [from, to] : std::views::reverse(diagram.arrows))
    ranks[from] = std::exchange(last, from) == from ? std::min(ranks[from], ranks[to] - 1) : ranks[to] - 1;
  return ranks;
}

/// From top to bottom. A group's boxes follow each other, where the last of them belongs.
std::vector<int> order_of(const Diagram& diagram, const std::vector<int>& ranks) {
  std::map<int, int> lowest;
  for (const auto& [box, rank] : llvm::zip(diagram.boxes, ranks)) lowest[box.group] = std::max(lowest[box.group], rank);
  std::vector<int> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int box) {
    const int group = diagram.boxes[box].group;
    return std::tuple(group < 0 ? ranks[box] : lowest[group], group, ranks[box]);
  });
  return order;
}

/// For each position in the order, the harm of a cut before it.
std::vector<int> costs_of_cuts(const Diagram& diagram, const std::vector<int>& order) {
  std::vector<int> positions(order.size()), costs(order.size() + 1);
  for (int k = 0; k < std::ssize(order); ++k) positions[order[k]] = k;
  for (const auto& [from, to] : diagram.arrows) {
    ++costs[std::min(positions[from], positions[to]) + 1];
    --costs[std::max(positions[from], positions[to]) + 1];
  }
  std::partial_sum(costs.begin(), costs.end(), costs.begin());
  for (size_t k = 1; k < order.size(); ++k) {
    const int group = diagram.boxes[order[k]].group;
    if (group >= 0 && group == diagram.boxes[order[k - 1]].group) costs[k] += kMostBoxes;
  }
  return costs;
}

struct Section {
  std::vector<int> boxes;
  std::vector<std::pair<int, int>> arrows;
};

std::vector<Section> sections_of(const Diagram& diagram) {
  const std::vector<int> ranks = ranks_of(diagram), order = order_of(diagram, ranks);
  const std::vector<int> costs = costs_of_cuts(diagram, order);
  std::vector<Section> sections;
  std::vector<size_t> section_of(order.size());
  for (int64_t start = 0, end = 0; start < std::ssize(order); start = end) {
    const auto first = costs.begin() + start;
    end = std::ssize(order) - start <= kMostBoxes
              ? std::ssize(order)
              : std::min_element(first + kLeastBoxes, first + kMostBoxes) - costs.begin();
    for (int64_t k = start; k < end; ++k) section_of[order[k]] = sections.size();
    sections.push_back({{order.begin() + start, order.begin() + end}});
    std::ranges::sort(sections.back().boxes);
  }
  const auto span = [&](const std::pair<int, int>& arrow) { return ranks[arrow.second] - ranks[arrow.first]; };
  for (const auto& arrow : diagram.arrows) {
    if (section_of[arrow.first] == section_of[arrow.second] && span(arrow) <= kMostRanks)
      sections[section_of[arrow.first]].arrows.push_back(arrow);
  }
  for (Section& section : sections) {
    std::ranges::stable_sort(section.arrows, {}, span);
    section.arrows.resize(std::min(section.arrows.size(), kMostArrows));
  }
  return sections;
}

/// It holds only numbers, and nothing that the model names.
std::string print_section(const Diagram& diagram, const Section& section, const std::vector<int>& heights) {
  std::string text =
      cat("digraph {\n  ranksep=0.36; nodesep=0.3; nslimit=8; mclimit=0.5;\n  edge [arrowhead=none];\n",
          "  node [shape=box, fixedsize=true, label=\"\", width=", std::to_string(kBoxWidth / kPixelsPerInch), "];\n");
  std::map<int, std::vector<int>> groups;
  for (const int box : section.boxes) {
    text += cat("  b", box, " [height=", std::to_string(heights[box] / kPixelsPerInch), "];\n");
    if (diagram.boxes[box].group >= 0) groups[diagram.boxes[box].group].push_back(box);
  }
  for (const auto& [from, to] : section.arrows) text += cat("  b", from, " -> b", to, ";\n");
  return cat(text, print_clusters(groups), "}\n");
}

/// One line of Graphviz's `plain` format.
class Statement {
 public:
  explicit Statement(llvm::StringRef line) { line.split(words_, ' '); }

  bool is(llvm::StringRef keyword) const { return words_[0] == keyword; }
  double number(size_t k) const {
    double value = 0;
    require(k < words_.size() && llvm::to_float(words_[k].ltrim('b'), value), "Graphviz wrote `", join(words_, " "),
            "`, which is not a layout");
    return value;
  }
  int integer(size_t k) const { return static_cast<int>(number(k)); }
  int pixels(size_t k) const { return static_cast<int>(std::lround(number(k) * kPixelsPerInch)); }

 private:
  llvm::SmallVector<llvm::StringRef> words_;
};

/// Each section is centred on x = 0. Graphviz's y grows upward.
Layout read_layout(llvm::StringRef plain, size_t boxes) {
  Layout layout{.boxes = std::vector<Layout::Place>(boxes)};
  int left = 0, bottom = 0;
  for (const llvm::StringRef line : llvm::split(plain, '\n')) {
    const Statement it(line);
    if (it.is("graph")) {
      left = -it.pixels(2) / 2;
      bottom += kBorder + it.pixels(3);
      layout.width = std::max(layout.width, it.pixels(2) + 2 * kBorder);
    } else if (it.is("node")) {
      layout.boxes.at(it.integer(1)) = {left + it.pixels(2) - it.pixels(4) / 2,
                                        bottom - it.pixels(3) - it.pixels(5) / 2, it.pixels(4), it.pixels(5)};
    } else if (it.is("edge")) {
      std::vector<int>& curve = layout.curves[{it.integer(1), it.integer(2)}];
      for (int k = 0; k < it.integer(3); ++k)
        curve.insert(curve.end(), {left + it.pixels(4 + 2 * k), bottom - it.pixels(5 + 2 * k)});
    }
  }
  layout.height = bottom + kBorder;
  return layout;
}

void move_right(Layout& layout, int pixels) {
  for (Layout::Place& box : layout.boxes) box.x += pixels;
  for (auto& [ends, curve] : layout.curves) {
    for (size_t k = 0; k < curve.size(); k += 2) curve[k] += pixels;
  }
}

}  // namespace

void require_graphviz() {
  require(is_on_path("dot"), "cannot find Graphviz's `dot`, which lays out the report's graphs; on Debian, install it ",
          "with `apt install graphviz`");
}

Layout lay_out(const Diagram& diagram, const std::vector<int>& heights) {
  const TemporaryFolder folder;
  write_file(folder / "sections.dot", join(sections_of(diagram), "", [&](const Section& section) {
               return print_section(diagram, section, heights);
             }));
  Layout layout = read_layout(output_of(run_process({"dot", "-q", "-Tplain"}, folder / "sections.dot"),
                                        "Graphviz could not lay out the graph:\n"),
                              diagram.boxes.size());
  move_right(layout, layout.width / 2);
  return layout;
}

}  // namespace ingot
