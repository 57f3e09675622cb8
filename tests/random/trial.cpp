#include "tests/random/trial.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/arguments.h"
#include "driver/npz.h"
#include "driver/steps.h"
#include "driver/test_data.h"
#include "frontend/stream/copier.h"
#include "ir/text.h"
#include "tests/random/hazards.h"
#include "tests/random/large.h"
#include "tests/support/random_contractions.h"
#include "tests/support/random_layers.h"
#include "tests/support/random_stream.h"

namespace ingot {
namespace {

struct Kind {
  const char* name;
  Graph (*make)(uint32_t seed);
  uint32_t share;  ///< Of 2,000 seeds. Large graphs take long, and so are few.
  int calls = 2;
  uint32_t one_in_with_budget = 12, one_in_with_threads = 60;
  bool needs_caches = false;
};

constexpr auto kKinds = std::to_array<Kind>({
    {"hazards", random_hazards, 1790},
    {"mixed", random_graph, 60},
    {"stream", [](uint32_t seed) { return random_stream(seed).graph; }, 50, 40},
    {"layers", random_layers, 40, 2, 2, 4},
    {"product", random_product, 20, 2, 12, 3},
    {"convolution", random_convolution, 15, 2, 12, 3},
    {"attention", random_attention, 15, 2, 12, 3},
    {"wide_convolution", random_wide_convolution, 6, 2, 12, 3, true},
    {"long_attention", random_long_attention, 2, 2, 12, 3, true},
    {"large_batch", random_large_batch, 1, 2, 12, 3, true},
    {"large_image", random_large_image, 1, 2, 12, 3, true},
});

constexpr int kCallsWithState = 6;

const Kind& draw_kind(std::mt19937& random, const Target& target) {
  uint32_t left = random() % 2000;
  for (const Kind& kind : kKinds) {
    if (left < kind.share) return kind.needs_caches && target.core != Core::Large ? kKinds[0] : kind;
    left -= kind.share;
  }
  fail("the kinds' shares do not add up");
}

// An input of any other shape is cut from one of its largest.
Graph with_plain_inputs(const Graph& graph) {
  Graph made = frontend::with_same_ports(graph);
  made.sizes = graph.sizes;
  Builder b(made.body);
  frontend::Copier copier;
  for (const auto& input : graph.body.arguments) {
    const Shape shape = is_plain(input->shape, graph) ? input->shape : to_shape(largest_shape(input->shape));
    const Value given = made.body.add_argument({input->dtype, shape});
    copier.values[input.get()] = shape == input->shape ? given : b.view(given, input->shape, {axes_of(input->shape)});
  }
  copier.copy_nodes(b, graph.body);
  made.body.results = copier.copies_of(graph.body.results);
  return made;
}

void share_ports(const Graph& graph, PipelineOptions& options, std::mt19937& random) {
  Names taken;
  for (const auto& [input, given] : llvm::zip(graph.input_names, graph.body.arguments)) {
    for (const auto& [output, made] : llvm::zip(graph.output_names, graph.body.results)) {
      if (graph.is_state_input(input) || graph.is_state_output(output) || given->dtype != made->dtype ||
          element_count(given->shape) != element_count(made->shape) || random() % 4 == 0 ||
          !taken.insert(output).second)
        continue;
      options.in_place.emplace_back(input, output);
      break;
    }
  }
}

PipelineOptions draw_options(const Graph& graph, const Kind& kind, const Target& target, std::mt19937& random) {
  const auto chance = [&](uint32_t one_in) { return random() % one_in == 0; };
  PipelineOptions options{.target = target, .optimize = !chance(40)};
  const std::vector<PassInfo> passes = optional_passes();
  while (chance(4)) options.disabled.insert(passes[random() % passes.size()].name);
  options.ports_in_arena = chance(6) && !target.is_gpu();
  if (!options.ports_in_arena && chance(2)) share_ports(graph, options, random);
  if (chance(kind.one_in_with_threads) && target.core == Core::Large)
    options.target.threads = 2 + static_cast<int>(random() % 3);
  if (chance(kind.one_in_with_budget) && !target.is_gpu()) {
    const int64_t least = smallest_budget(frontend::Copier().copy(graph), options);
    options.max_ram = chance(2) ? least : least + least * static_cast<int64_t>(random() % 8) / 8;
  }
  return options;
}

// In a quarter of the calls, run-time sizes are at one end of their ranges.
Steps draw_steps(const Graph& graph, int count, std::mt19937& random) {
  Steps steps;
  for (int step = 0; step < count; ++step) {
    Graph pinned = frontend::with_same_ports(graph);
    for (const auto& input : graph.body.arguments) pinned.body.add_argument(*input);
    for (Size size : graph.sizes) {
      if (random() % 4 == 0) size.range.hi = size.range.lo = random() % 3 > 0 ? size.range.lo : size.range.hi;
      pinned.sizes.push_back(size);
    }
    steps.push_back(random_steps(pinned, random(), 1)[0]);
  }
  return steps;
}

Words option_words(const PipelineOptions& options) {
  Arguments arguments{.target = options.target, .optimize = options.optimize, .disabled = options.disabled};
  arguments.max_ram = options.max_ram;
  arguments.io_in_arena = options.ports_in_arena;
  for (const auto& [input, output] : options.in_place) arguments.in_place.push_back(cat(input, "=", output));
  const std::string text = print_options(arguments);
  const auto words = llvm::split(text, ' ');
  return {words.begin(), words.end()};
}

}  // namespace

Words graph_kinds() {
  Words names;
  for (const Kind& kind : kKinds) names.emplace_back(kind.name);
  return names;
}

Trial random_trial(uint32_t seed, const Target& target, const std::string& kind) {
  std::mt19937 random(~seed);
  const Kind& drawn = draw_kind(random, target);
  const Kind& chosen = kind.empty() ? drawn : *std::ranges::find(kKinds, kind, &Kind::name);
  Trial trial{cat(chosen.name, "_", seed), std::make_shared<Graph>(with_plain_inputs(chosen.make(seed)))};
  const Graph& graph = *trial.graph;
  trial.steps = draw_steps(graph, std::max(chosen.calls, graph.states.empty() ? 0 : kCallsWithState), random);
  trial.options = draw_options(graph, chosen, target, random);
  return trial;
}

bool is_plain(const Shape& shape, const Graph& graph) {
  return llvm::all_of(shape, [&](const IndexExpr& extent) {
    return extent.is_constant() || std::ranges::count(graph.sizes, extent, &Size::variable) > 0;
  });
}

Words write_trial(const Trial& trial, const std::string& folder) {
  make_folder(folder);
  const std::string stem = path_in(folder, trial.name);
  write_file(stem + ".ir", print_graph(*trial.graph));
  Words words = joined<std::string>({{"verify", stem + ".ir"}, option_words(trial.options)});
  Words names = trial.graph->input_names;
  std::erase_if(names, [&](const std::string& name) { return trial.graph->is_state_input(name); });
  if (names.empty()) return words;
  std::vector<std::vector<NamedTensor>> steps;
  for (const std::vector<Tensor>& step : trial.steps) {
    // One array holds an input of all steps, so those of other sizes than the first are left out.
    if (!std::ranges::equal(step, trial.steps[0], {}, &Tensor::shape, &Tensor::shape)) continue;
    steps.emplace_back();
    for (const auto& [name, tensor] : llvm::zip(names, step)) steps.back().push_back({name, tensor});
  }
  write_npz(stem + ".npz", stack_steps(steps));
  return joined<std::string>({words, {"--steps", "--inputs", stem + ".npz"}});
}

}  // namespace ingot
