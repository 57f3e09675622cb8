// The axis is followed through a graph of fixed sizes, in which crops and paddings are plain numbers. A model that
// takes any length is read at a short and a very long one, and must give the same step at both.
#include "frontend/stream/stream.h"

#include <llvm/ADT/STLExtras.h>

#include <exception>
#include <numeric>

#include "frontend/settle_inputs.h"
#include "frontend/stream/step_graph.h"
#include "ir/readable.h"
#include "ir/suggest.h"
#include "ir/uses.h"

namespace ingot::frontend {
namespace {

/// The lengths that are tried, as each may be too short for the model's windows.
constexpr std::array<int64_t, 3> kLengths = {1 << 12, 1 << 16, 1 << 20};
/// The second length. Floats still count exactly up to twice this.
constexpr int64_t kLongLength = 1 << 22;
/// Only the outputs' shapes are read at this length, and to a part in `kPrecision`, as sizes may be computed in floats.
constexpr int64_t kEndlessLength = 1 << 30, kPrecision = 1 << 20;
/// Lengths are multiples of this, so that a model is read even if the hop does not suit its strides.
constexpr int64_t kCommonStrides = 720;
/// How many lengths between two multiples of the hop are tried, for a model that takes none of those.
constexpr int64_t kMaxRemainder = 256;
constexpr int64_t kMaxHop = int64_t{1} << 24;
constexpr const char* kDependsOnLength = " depends on the length of the signal, which a stream does not have";

/// The model cannot be read at some length.
class WrongLength : public Error {
 public:
  using Error::Error;
};

/// The model would stream, but for the hop.
class WrongHop : public Error {
 public:
  using Error::Error;
};

std::vector<const Node*> all_nodes(const Graph& graph) {
  std::vector<const Node*> nodes;
  for_each_node(graph.body, [&](const Node& node) { nodes.push_back(&node); });
  return nodes;
}

void require_same_steps(const Graph& a, const Graph& b) {
  const std::vector<const Node*> first = all_nodes(a), second = all_nodes(b);
  for (const auto& [x, y] : llvm::zip(first, second)) {
    const bool same = static_cast<const Attributes&>(*x) == *y &&
                      std::ranges::equal(x->result_values(), y->result_values(),
                                         [](const Type* p, const Type* q) { return *p == *q; });
    require(same, describe(*x), kDependsOnLength);
  }
  require(first.size() == second.size(), "the number of nodes", kDependsOnLength);
}

/// Each signal must be longer by what `steps` steps add, and at the same delay.
void require_even_growth(const Timeline& shorter, const Timeline& longer, int64_t steps) {
  const auto streamed = [](const Timeline& timeline) {
    return llvm::make_filter_range(timeline.signals(), [](const Signal& signal) { return !signal.generated; });
  };
  for (const auto& [a, b] : llvm::zip(streamed(shorter), streamed(longer))) {
    const int64_t more = steps * a.track.rate;
    if (a.track == b.track && a.delay == b.delay && b.length() - a.length() == more && b.settled - a.settled == more)
      continue;
    fail(a.value->node != nullptr ? describe(*a.value->node) : "an input", kDependsOnLength);
  }
}

class Streamer {
 public:
  Streamer(const std::vector<Input>& inputs, const std::vector<StreamedInput>& streamed, const Names& states,
           const GraphMaker& make_graph)
      : inputs_(inputs), streamed_(streamed), states_(states), make_graph_(make_graph) {
    for (const StreamedInput& input : streamed) {
      common_ = std::gcd(common_, input.hop);
      longest_ = std::max(longest_, input.hop);
    }
  }

  Graph step() {
    if (!llvm::all_of(streamed_, [](const StreamedInput& input) { return input.length.has_value(); })) return search();
    const Ints lengths = each([](const StreamedInput& input) { return *input.length; });
    if (!llvm::any_of(streamed_, std::mem_fn(&StreamedInput::is_fixed))) return at_two_lengths(lengths, lengths[0]);
    try {
      return at_own_length(lengths);
    } catch (const NeedsConstant&) {
      throw;
    } catch (const Error& error) {
      // The signal may be too short to show the axis, as when it is one window long.
      const std::exception_ptr own = std::current_exception();
      notes_ = {cat("at the model's own length, ", error.what(), "; it streams as it would run on a longer signal")};
      try {
        return search();
      } catch (const WrongHop&) {
        throw;
      } catch (const Error&) {
        std::rethrow_exception(own);
      }
    }
  }

  const std::vector<std::string>& notes() const { return notes_; }

  /// For signals as long as the inputs are.
  std::map<std::string, Reach> reach() const {
    const Ints lengths = each([&](const StreamedInput& input) { return input_of(input).shape[input.axis].constant(); });
    if (is_built_in_ && lengths != read_lengths_) return extrapolated_reach(lengths);
    try {
      const Graph graph = read(lengths);
      return reach_of(Timeline(graph, tracks(common_)), nullptr);
    } catch (const Error&) {
      return extrapolated_reach(lengths);
    }
  }

 private:
  Ints each(const std::function<int64_t(const StreamedInput&)>& number) const {
    Ints numbers;
    for (const StreamedInput& input : streamed_) numbers.push_back(number(input));
    return numbers;
  }

  const Input& input_of(const StreamedInput& input) const {
    return *std::ranges::find(inputs_, input.name, &Input::name);
  }

  Graph read(const Ints& lengths) const {
    std::vector<Input> inputs = inputs_;
    for (const auto& [input, length] : llvm::zip(streamed_, lengths))
      std::ranges::find(inputs, input.name, &Input::name)->shape[input.axis] = length;
    try {
      Graph graph = make_graph_(inputs, {});
      erase_nodes(graph.body, dead_nodes(graph));
      return graph;
    } catch (const NeedsConstant&) {
      throw;
    } catch (const Error& error) {
      throw WrongLength(error.what());
    }
  }

  /// With the hops scaled so that their greatest common divisor is `common`.
  std::map<std::string, Track> tracks(int64_t common) const {
    std::map<std::string, Track> all;
    for (const StreamedInput& input : streamed_)
      all[input.name] = {.axis = input.axis, .rate = input.hop / common_ * common};
    return all;
  }

  int64_t least_hop(const Graph& graph) const {
    for (int64_t common = 1;;) {
      try {
        const Timeline attempt(graph, tracks(common));
        return common;
      } catch (const NeedsLongerHop& need) {
        common *= need.factor;
        require(common <= kMaxHop, need.what(), " that are too long for any hop");
      }
    }
  }

  [[noreturn]] void refuse_hop(const NeedsLongerHop& need, int64_t least) const {
    const int64_t next = ceil_div(common_, least).constant() * least;
    Names multiples, flags;
    for (const StreamedInput& input : streamed_) {
      multiples.insert(cat(input.hop / common_ * least, streamed_.size() > 1 ? cat(" for '", input.size, "'") : ""));
      flags.insert("--stream " + shell_word(cat(input.size, "=", input.hop / common_ * next)));
    }
    throw WrongHop(cat(need.what(), " in strides that do not divide the hop; it must be a multiple of ",
                       join(multiples, " and "), ", as in ", join(flags, " ")));
  }

  Graph at_own_length(const Ints& lengths) {
    const Graph graph = read(lengths);
    read_lengths_ = lengths;
    is_built_in_ = true;
    try {
      return step_graph(Timeline(graph, tracks(common_)), states_, /*with_starts=*/true);
    } catch (const NeedsLongerHop& need) {
      refuse_hop(need, least_hop(graph));
    }
  }

  /// Whole steps that make the longest input at least this long.
  int64_t steps_for(int64_t length) const {
    int64_t steps = kCommonStrides / std::gcd(kCommonStrides, common_);
    while (steps < 4 || steps * longest_ < length) steps *= 2;
    return steps;
  }

  /// The graph for lengths that are about `most` longer, and by how many steps. A model that does not take those, as
  /// when a table runs out, is read as near to them as it allows, but at least `least` longer.
  std::pair<Graph, int64_t> read_longer(const Ints& lengths, int64_t least, int64_t most) const {
    for (int64_t steps = steps_for(std::max(least, most));; steps /= 2) {
      Ints longer = lengths;
      for (const auto& [length, input] : llvm::zip(longer, streamed_)) length += steps * input.hop;
      try {
        return {read(longer), steps};
      } catch (const WrongLength&) {
        if (steps <= steps_for(least)) throw;
      }
    }
  }

  /// A crop at any number shows in the length of an output.
  void require_endless_outputs(const Timeline& timeline, const Ints& lengths, int64_t least) const {
    const auto [graph, steps] = read_longer(lengths, least, kEndlessLength);
    for (const auto& [k, result] : llvm::enumerate(graph.body.results)) {
      const Signal* output = timeline.output(k);
      if (output == nullptr) continue;
      const int64_t more = steps * output->track.rate;
      if (std::abs(output->track.length(result->shape) - output->length() - more) > more / kPrecision)
        fail(result->node != nullptr ? describe(*result->node) : "an output", kDependsOnLength);
    }
  }

  /// The second is longer by at least `more`.
  Graph at_two_lengths(const Ints& lengths, int64_t more) {
    const Graph first = read(lengths);
    const auto [second, steps] = read_longer(lengths, more, kLongLength);
    read_lengths_ = lengths;
    is_built_in_ = false;
    try {
      const Timeline a(first, tracks(common_)), b(second, tracks(common_));
      require_even_growth(a, b, steps);
      Graph step = step_graph(a, states_, /*with_starts=*/true);
      require_same_steps(step, step_graph(b, states_, /*with_starts=*/false));
      require_endless_outputs(a, lengths, more);
      return step;
    } catch (const NeedsLongerHop& need) {
      const int64_t least = least_hop(first);
      require(least == least_hop(second), need.what(), " in a way that", kDependsOnLength);
      refuse_hop(need, least);
    }
  }

  Graph at_about(int64_t length, int64_t remainder) {
    const auto length_of = [&](const StreamedInput& input) {
      const int64_t rest = input.length ? *input.length % input.hop : input.hop == longest_ ? remainder : 0;
      return steps_for(length) * input.hop + rest;
    };
    return at_two_lengths(each(length_of), length);
  }

  Graph search() {
    std::optional<Error> refusal;
    std::vector<std::string> faults;
    for (const int64_t length : kLengths) {
      try {
        return at_about(length, 0);
      } catch (const NeedsConstant&) {
        throw;
      } catch (const WrongHop&) {
        throw;
      } catch (const WrongLength& error) {
        faults.emplace_back(error.what());
      } catch (const Error& error) {
        // The first may come of a signal that is too short.
        if (refusal) throw;
        refusal = error;
      }
    }
    if (refusal) fail(refusal->what());
    // A fault that reads the same at all lengths has nothing to do with them.
    if (faults[0] == faults[1] && faults[1] == faults[2]) throw WrongLength(faults[0]);
    for (int64_t remainder = 1; remainder < std::min(longest_, kMaxRemainder) && !streamed_[0].length; ++remainder) {
      try {
        return at_about(kLengths[1], remainder);
      } catch (const WrongLength&) {
        continue;
      }
    }
    fail("the model takes none of the lengths that were tried; give one that it takes with --dim ",
         shell_word(streamed_[0].size + "=N"), ". At one of them: ", faults[1]);
  }

  /// For lengths that the model does not take.
  std::map<std::string, Reach> extrapolated_reach(const Ints& lengths) const {
    const Graph graph = read(read_lengths_);
    return reach_of(Timeline(graph, tracks(least_hop(graph))), &lengths);
  }

  /// With `lengths`, for inputs of those lengths rather than the timeline's.
  std::map<std::string, Reach> reach_of(const Timeline& timeline, const Ints* lengths) const {
    const Track input = timeline.signals()[0].track;
    const size_t first = std::ranges::min_element(streamed_, {}, &StreamedInput::name) - streamed_.begin();
    std::map<std::string, Reach> all;
    for (const auto& [k, name] : llvm::enumerate(timeline.graph().output_names)) {
      const Signal* output = timeline.output(k);
      if (output == nullptr) continue;
      Reach reach{output->length(), output->settled};
      if (lengths != nullptr) {
        const int64_t more = (*lengths)[first] - read_lengths_[first], rate = output->track.rate;
        reach.length += floor_div(more * rate, input.rate).constant();
        reach.settled += floor_div(more, input.rate).constant() * rate;
      }
      require(reach.length > 0, "the signal is too short to give any of output '", name, "'");
      all[name] = {reach.length, std::max<int64_t>(reach.settled, 0)};
    }
    return all;
  }

  const std::vector<Input>& inputs_;
  const std::vector<StreamedInput>& streamed_;
  const Names& states_;
  const GraphMaker& make_graph_;
  int64_t common_ = 0, longest_ = 1;  ///< Of the hops.
  std::vector<std::string> notes_;
  Ints read_lengths_;
  bool is_built_in_ = false;  ///< At other lengths than those, the model may mean something else.
};

/// What the axis is called, by --shape or else by the model.
std::string name_of_axis(const DeclaredInput& input, size_t axis, const ReadOptions& options) {
  const auto shape = options.shapes.find(input.name);
  const std::string* given = shape != options.shapes.end() && axis < shape->second.size()
                                 ? std::get_if<std::string>(&shape->second[axis])
                                 : nullptr;
  const DeclaredSize& own = (*input.shape)[axis];
  return given != nullptr ? *given : own.value ? "" : own.name;
}

}  // namespace

std::vector<StreamedInput> take_streamed_axes(std::vector<DeclaredInput>& declared, const ReadOptions& options) {
  require(options.ranges.empty(), "with --stream, every size is fixed; give --dim ",
          options.ranges.empty() ? "" : options.ranges.begin()->first, " one value");
  std::vector<StreamedInput> streamed;
  Names names;
  for (DeclaredInput& input : declared) {
    if (options.constants.contains(input.name)) continue;
    if (!input.shape && options.shapes.contains(input.name)) input.shape.emplace(options.shapes.at(input.name).size());
    for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      const std::string name = name_of_axis(input, axis, options);
      if (!name.empty()) names.insert(name);
      if (!options.hops.contains(name)) continue;
      require(streamed.empty() || streamed.back().name != input.name, "input '", input.name,
              "' has two axes that --stream names, but a signal runs along one");
      const std::optional<int64_t> own = std::exchange((*input.shape)[axis], {{}, name}).value;
      const std::optional<int64_t> given = options.dims.contains(name) ? options.dims.at(name) : own;
      streamed.push_back({input.name, static_cast<int>(axis), name, options.hops.at(name), given, own && own == given});
    }
  }
  for (const auto& [name, hop] : options.hops) {
    const std::string meant = did_you_mean(name, names);
    require(names.contains(name), "--stream names '", name, "', which is no symbolic size; the model has ",
            listed(names),
            meant.empty() ? ". A fixed or unnamed axis gets a name from --shape, as in --shape x=1x1xT" : meant);
    require(hop > 0 && hop <= kMaxHop, "--stream ", name, "=", hop, " needs a hop from 1 to ", kMaxHop);
  }
  return streamed;
}

Model stream_model(const std::vector<Input>& inputs, const std::vector<StreamedInput>& streamed, const Names& states,
                   const GraphMaker& make_graph, bool whole_signals) {
  Streamer streamer(inputs, streamed, states, make_graph);
  Model model;
  try {
    model.graph = streamer.step();
  } catch (const NeedsConstant&) {
    throw;
  } catch (const WrongLength&) {
    throw;
  } catch (const Error& error) {
    fail("cannot stream along '", streamed[0].size, "': ", error.what());
  }
  model.notes = streamer.notes();
  if (whole_signals) model.reach = streamer.reach();
  return model;
}

}  // namespace ingot::frontend
