#include "passes/pipeline.h"

#include <llvm/Support/Format.h>

#include <algorithm>
#include <span>

#include "ir/target_list.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "passes/passes.h"
#include "passes/preparation.h"
#include "passes/ram.h"
#include "passes/rewrites.h"

namespace ingot {

// A pass's line also declares its function, so that no header changes for it. These declare it in the enclosing
// namespace, which is why the tables are outside the unnamed one.
#define ON_GRAPH(pass)                       \
  [](Graph& graph, const PipelineOptions&) { \
    void pass(Graph&);                       \
    pass(graph);                             \
  }
#define ON_GRAPH_WITH_OPTIONS(pass)            \
  [] {                                         \
    void pass(Graph&, const PipelineOptions&); \
    return pass;                               \
  }()
#define ON_PROGRAM(pass)                         \
  [] {                                           \
    void pass(Program&, const PipelineOptions&); \
    return pass;                                 \
  }()

namespace {

struct GraphPass {
  const char* name;
  void (*run)(Graph&, const PipelineOptions&);
  const char* summary = nullptr;  ///< Given where the pass first runs.
  bool needed = false;
};

struct ProgramPass {
  const char* name;
  void (*run)(Program&, const PipelineOptions&);
  const char* summary = nullptr;  ///< None for a pass that every program needs.
  bool gpu_only = false;

  bool runs(const PipelineOptions& options) const {
    return (!gpu_only || options.target.is_gpu()) && (!summary || options.runs(name));
  }
};

}  // namespace

constexpr auto kGraphPasses = std::to_array<GraphPass>({
    {"dead-code", ON_GRAPH(remove_dead_code), "Removes nodes that no output needs"},
    {"inline-regions", ON_GRAPH(inline_regions), "Replaces loops of one trip and decided branches by their bodies"},
    {"integer-contractions", ON_GRAPH(integer_contractions),
     "Multiplies dequantized operands as integers, and scales the sums"},
    {"fold-constants", ON_GRAPH(fold_constants), "Computes what depends on no input"},
    {"common-subexpressions", ON_GRAPH(merge_common), "Keeps one of each set of equal nodes"},
    {"keep-quantized", ON_GRAPH(keep_quantized),
     "Moves and max-pools quantized numbers without a detour through floats"},
    {"simplify-algebra", ON_GRAPH(simplify_algebra), "Removes and cheapens arithmetic"},
    {"fuse-roll", ON_GRAPH(fuse_roll), "Turns slices joined in rotated order into a roll"},
    {"simplify-views", ON_GRAPH(simplify_views), "Composes views and looks through concats"},
    {"fold-constants", ON_GRAPH(fold_constants)},
    {"split-state", ON_GRAPH(split_state), "Takes apart a state that packs several"},
    {"ring-buffers", ON_GRAPH(ring_buffers), "Turns a state that shifts its rows into a ring"},
    {.name = "append-caches", .run = ON_GRAPH(append_caches), .needed = true},
    {"look-up-one-hots", ON_GRAPH(look_up_one_hots), "Turns a product with a one-hot vector into a look-up"},
    {"move-scales", ON_GRAPH(move_scales), "Scales the smaller operand of a product instead of the larger"},
    {"fold-batch-norm", ON_GRAPH(fold_batch_norm),
     "Moves constant scales and shifts into a contraction's weights and bias"},
    {"push-slices", ON_GRAPH(push_slices), "Computes only the part of each tensor that is read"},
    {"pool-first", ON_GRAPH(pool_first), "Sums a window before a pointwise product rather than after it"},
    {"nest-concats", ON_GRAPH(nest_concats), "Builds a concat on an earlier one that it starts with"},
    {"separate-pools", ON_GRAPH(separate_pools), "Pools one axis at a time where that is less work"},
    {"pack-bits", ON_GRAPH(pack_bits), "Stores constants of 4 or 2 bits several to a byte"},
    {"common-subexpressions", ON_GRAPH(merge_common)},
    {"split-batch", ON_GRAPH_WITH_OPTIONS(split_batch),
     "Takes a large batch through the layers a few items at a time, to stay in cache"},
});

constexpr auto kProgramPasses = std::to_array<ProgramPass>({
    {"fuse-kernels", ON_PROGRAM(fuse_kernels), "Computes values where they are read instead of storing them"},
    {"fuse-attention", ON_PROGRAM(fuse_attention), "Makes one kernel of two products with a softmax between"},
    {"place-concat", ON_PROGRAM(place_concat), "Has producers write straight into a concat's result"},
    {"mirror-rings", ON_PROGRAM(mirror_rings),
     "Repeats a ring's first rows after its end, so that readers need not wrap"},
    {"round-factors", ON_PROGRAM(round_factors)},
    {"halve-weights", ON_PROGRAM(halve_weights)},
    {"digit-products", ON_PROGRAM(digit_products), "Honours --precision int24 and int8"},
    {"byte-products", ON_PROGRAM(byte_products),
     "Multiplies 8-bit layers four bytes at a time, without their zero points"},
    {"word-operands", ON_PROGRAM(word_operands),
     "Copies two run-time tensors of bytes into words, to multiply four at a time"},
    {"simplify-requantization", ON_PROGRAM(simplify_requantization), "Takes quantized sums to bytes in fewer steps"},
    {"choose-layout", ON_PROGRAM(choose_layout), "Picks the innermost axis of each buffer by estimated time"},
    {"copy-operands", ON_PROGRAM(copy_operands),
     "Copies an operand of a product of two run-time tensors, if it then lies better"},
    {"order-kernels", ON_PROGRAM(order_kernels), "Orders the branches of a graph so that less is alive at once"},
    {"row-bands", ON_PROGRAM(row_bands),
     "Takes consecutive layers through their rows together, to hold only a few of each"},
    {"cache-bands", ON_PROGRAM(cache_bands), "Does the same where that keeps large images in the cache"},
    {"stage-attention", ON_PROGRAM(stage_attention)},
    {"copy-panels", ON_PROGRAM(copy_panels), "Copies a factor that is not constant into the order in which it is read"},
    {"winograd", ON_PROGRAM(winograd),
     "Convolves tiles in fewer multiplications, where that is estimated to be faster"},
    {"schedule", ON_PROGRAM(schedule_kernels)},
    {"pack-weights", ON_PROGRAM(pack_weights), "Stores weights in the order in which they are read"},
    {"in-place", ON_PROGRAM(rewrite_in_place), "Lets a kernel write over an operand that is not needed again"},
    {"share-buffers", ON_PROGRAM(share_buffers)},
    {.name = "stage-rolls", .run = ON_PROGRAM(stage_rolls), .gpu_only = true},
    {"share-launches", ON_PROGRAM(share_launches), "Runs independent and small kernels of a GPU in one launch", true},
    {"overlap", ON_PROGRAM(overlap_buffers),
     "Lets a result follow behind an operand, over the rows that are finished with"},
    {"share-work", ON_PROGRAM(share_work)},
    {"plan-arena", ON_PROGRAM(plan_arena)},
});

namespace {

const ProgramPass* program_pass(std::string_view name) {
  return std::ranges::find(kProgramPasses, name, &ProgramPass::name);
}

void check_names(const Names& names) {
  const std::vector<PassInfo> known = optional_passes();
  for (const std::string& name : names) {
    require(std::ranges::count(known, name, &PassInfo::name) > 0, "unknown pass '", name, "'; the passes are ",
            join(known, ", ", std::mem_fn(&PassInfo::name)));
  }
}

class Dumper {
 public:
  explicit Dumper(const PipelineOptions& options) : options_(options) {}

  void operator()(const char* name, const Graph& graph) {
    if (options_.watch) options_.watch(name, &graph, nullptr);
    if (options_.dump) options_.dump(cat(llvm::format("%02d-", count_++), name, ".ir"), print_graph(graph));
  }
  void operator()(const char* name, const Program& program) {
    if (options_.watch) options_.watch(name, nullptr, &program);
    if (options_.dump) options_.dump(cat(llvm::format("%02d-", count_++), name, ".txt"), print_program(program));
  }

 private:
  const PipelineOptions& options_;
  int count_ = 0;
};

// A graph of more nodes is verified before the first pass and after the last: each walk over it misses the caches.
constexpr size_t kQuickToVerify = 1000;

void transform(Graph& graph, const PipelineOptions& options, Dumper& dump) {
  verify(graph);
  dump("read", graph);
  for (const GraphPass& pass : kGraphPasses) {
    if (!pass.needed && !options.runs(pass.name)) continue;
    begin_pass(pass.name);
    pass.run(graph, options);
    if (graph.body.nodes.size() <= kQuickToVerify) verify(graph);
    dump(pass.name, graph);
  }
  verify(graph);
}

Program plan(Program program, const PipelineOptions& options, Dumper& dump) {
  // A state may be copied between machines, so all targets of a list lay it out as the first does.
  PipelineOptions for_layout = options;
  if (!program.states.empty()) for_layout.target = first_path(options.target);
  const ProgramPass* layout = program_pass("choose-layout");
  for (const ProgramPass& pass : kProgramPasses) {
    if (!pass.runs(options)) continue;
    begin_pass(pass.name);
    pass.run(program, &pass <= layout ? for_layout : options);
    dump(pass.name, program);
  }
  validate_plan(program);
  return program;
}

// What may be given up for a budget, from the least loss of time to the most. Overlap can cost memory: each step's
// saving is estimated alone, which hides the long loop over bands that a chain of such steps needs.
std::vector<PipelineOptions> sacrifices(const Program& usual, const PipelineOptions& options) {
  std::vector<PipelineOptions> all;
  const auto add_without_overlap = [&](PipelineOptions frugal) {
    if (frugal.optimize && frugal.disabled.insert("overlap").second) all.push_back(std::move(frugal));
  };
  add_without_overlap(options);
  if (std::ranges::none_of(usual.kernels(), [](const Kernel* kernel) { return kernel->layer != nullptr; })) return all;
  PipelineOptions small_tiles = options, no_routines = options;
  small_tiles.smallest_tiles = true;
  no_routines.disabled.insert("pack-weights");
  for (const PipelineOptions& frugal : {small_tiles, no_routines}) {
    all.push_back(frugal);
    add_without_overlap(frugal);
  }
  return all;
}

// The first plan that fits, or else the smallest.
Program plan_within(int64_t budget, const Program& lowered, const PipelineOptions& options, Dumper& dump) {
  const auto bytes = [&](const Program& program) { return ram_of(program, options.target).total(); };
  Program best = plan(lowered, options, dump);
  for (const PipelineOptions& frugal : sacrifices(best, options)) {
    if (bytes(best) <= budget) break;
    Program next = plan(lowered, frugal, dump);
    if (bytes(next) < bytes(best)) best = std::move(next);
  }
  return best;
}

}  // namespace

std::vector<PassInfo> optional_passes() {
  std::vector<PassInfo> passes;
  const auto add = [&](const auto& pass) {
    if (pass.summary) passes.push_back({pass.name, pass.summary});
  };
  std::ranges::for_each(kGraphPasses, add);
  std::ranges::for_each(kProgramPasses, add);
  return passes;
}

Program plan_on_trial(Program program, const PipelineOptions& options) {
  const ProgramPass* packing = program_pass("pack-weights");
  for (const ProgramPass& pass : std::span(program_pass("row-bands") + 1, kProgramPasses.end())) {
    if (&pass != packing && pass.runs(options)) pass.run(program, options);
  }
  return program;
}

void prepare_for_gradients(Graph& graph, const PipelineOptions& options) {
  for (const std::string name :
       {"dead-code", "inline-regions", "fold-constants", "common-subexpressions", "fuse-roll", "simplify-views"}) {
    if (options.runs(name)) std::ranges::find(kGraphPasses, name, &GraphPass::name)->run(graph, options);
  }
}

void run_graph_passes(Graph& graph, const PipelineOptions& options) {
  Dumper dump(options);
  transform(graph, options, dump);
}

Program run_pipeline(Graph graph, const PipelineOptions& options) {
  check_names(options.disabled);
  Dumper dump(options);
  transform(graph, options, dump);
  Program program = lower(graph, options);
  graph = {};  // So that each weight is freed as it is packed.
  dump("lower", program);
  program =
      options.max_ram ? plan_within(*options.max_ram, program, options, dump) : plan(std::move(program), options, dump);
  if (!rewrites_are_limited()) check_budget(program, options);  // Only all passes together may meet it.
  return program;
}

std::string run_passes(Graph graph, const std::vector<std::string>& names, const PipelineOptions& options) {
  check_names({names.begin(), names.end()});
  bool lowers = false;
  for (const std::string& name : names) {
    const auto* pass = std::ranges::find(kGraphPasses, name, &GraphPass::name);
    if (pass == kGraphPasses.end()) {
      lowers = true;
    } else {
      pass->run(graph, options);
      verify(graph);
    }
  }
  if (!lowers) return print_graph(graph);
  PipelineOptions only = options;
  for (const PassInfo& pass : optional_passes()) only.disabled.insert(pass.name);
  for (const ProgramPass& pass : kProgramPasses) {
    if (std::ranges::count(names, pass.name) > 0) only.disabled.erase(pass.name);
  }
  return print_program(run_pipeline(std::move(graph), only));
}

}  // namespace ingot
