// Buffers have no fixed order in memory until now. Axes that one loop runs along together form a group: the channels
// of a depthwise layer's input and output, say, or the columns of a whole network. Groups are moved innermost one at a
// time for as long as that lowers the kernels' estimated time.
#include <llvm/ADT/EquivalenceClasses.h>

#include <algorithm>

#include "ir/attention.h"
#include "passes/copy_operands.h"
#include "passes/layers.h"
#include "passes/loops.h"
#include "passes/narrow/words.h"
#include "passes/pipeline.h"
#include "passes/recipes.h"
#include "passes/rewrites.h"
#include "passes/signature.h"

namespace ingot {
namespace {

/// For some buffers, the axis to have innermost; -1 for the last.
using Layout = std::map<int, int>;
using BufferAxis = std::pair<int, int>;

constexpr double kWorthwhile = 0.97;

class Chooser {
 public:
  Chooser(Program& program, const PipelineOptions& options)
      : program_(program), options_(options), kernels_(program.all_kernels()), users_(program.buffers.size()) {
    for (const StateBuffers& state : program.states) states_[state.before] = states_[state.after] = &state;
    for (size_t k = 0; k + program.reset.size() < kernels_.size(); ++k) link_axes(k);
  }

  void run() {
    // No single step leads from channels first to channels last, so all channels move at once to begin with.
    Layout channels_last;
    std::vector<Layout> moves;
    for (const auto& [leader, group] : groups()) {
      if (channels_.contains(leader)) channels_last.insert(group.begin(), group.end());
      moves.push_back(group);
      moves.push_back(undone(group));
    }
    // A GPU's neighbouring threads take neighbouring channels, whatever their number.
    if (options_.target.is_gpu()) {
      apply(channels_last);
      return;
    }
    for (const auto& [buffer, axis] : channels_last) moves.push_back({{buffer, -1}});
    const double plain = cycles(channels_last);
    apply(channels_last);
    for (const Layout& move : moves) attempt(move);
    if (cycles(channels_last) > plain) apply(undone(channels_last));
    for (const Layout& move : moves) attempt(move);
  }

  /// Moves are tried in groups, so it is each buffer's final layout that counts as a rewrite.
  void undo_refused() {
    std::set<int> seen;
    for (const Kernel* kernel : kernels_) {
      const int id = home(kernel->store().buffer);
      if (program_.buffers[id].inner_axis < 0 || !seen.insert(id).second) continue;
      if (!admit_rewrite("moves another axis of a result innermost", kernel->sources)) apply({{id, -1}});
    }
  }

 private:
  // A state has one layout, before a call and after it.
  int home(int buffer) const { return states_.contains(buffer) ? states_.at(buffer)->before : buffer; }
  int twin(int buffer) const { return states_.contains(buffer) ? states_.at(buffer)->after : buffer; }

  bool is_free(int id) const {
    const Storage storage = program_.buffers[id].storage;
    return (storage == Storage::Arena || storage == Storage::State) && !program_.buffers[home(id)].pinned &&
           !program_.buffers[twin(id)].pinned;
  }

  void link_axes(size_t position) {
    const Kernel& kernel = *kernels_[position];
    const std::vector<bool> reduced = kernel.needed_by(std::max(kernel.anchor(), 0));
    // The weights in attention are biases of its scores.
    const bool multiplies = kernel.contracts() && !attention_in(kernel);
    for (const Axis& axis : kernel.axes) {
      std::optional<BufferAxis> first;
      bool is_channel = false;
      for (int k = 0; k < std::ssize(kernel.terms); ++k) {
        const Term& term = kernel.terms[k];
        if (!term.touches_memory()) continue;
        const Buffer& buffer = program_.buffers[term.buffer];
        const auto along = std::ranges::find_if(term.access.index, [&](auto& index) { return index.uses(axis.name); });
        if (along == term.access.index.end()) continue;
        if (buffer.storage == Storage::Weight && multiplies && reduced[k]) is_channel = true;
        // Nothing is tried out for a GPU, so an axis that only counts whole heads must not be taken for the channels.
        if (!is_free(term.buffer) || (options_.target.is_gpu() && distance_along(*along, axis) != 1)) continue;
        const BufferAxis member{home(term.buffer), static_cast<int>(along - term.access.index.begin())};
        links_.unionSets(first.value_or(member), member);
        first = member;
      }
      if (is_channel && first) channels_.insert(*first);
    }
    for (const Term& term : kernel.terms) {
      if (term.touches_memory()) users_[home(term.buffer)].insert(position);
    }
  }

  // Each group under one of its members, which is a channel axis if any is.
  std::map<BufferAxis, Layout> groups() const {
    std::map<BufferAxis, Layout> found;
    for (auto entry = links_.begin(); entry != links_.end(); ++entry) {
      if (!entry->isLeader()) continue;
      const std::set<BufferAxis> members(links_.member_begin(entry), links_.member_end());
      const auto channel = std::ranges::find_if(members, [&](BufferAxis member) { return channels_.contains(member); });
      Layout& group = found[channel == members.end() ? *members.begin() : *channel];
      for (const auto& [buffer, axis] : members) group[buffer] = is_innermost(buffer, axis) ? -1 : axis;
    }
    return found;
  }

  bool is_innermost(int buffer, int axis) const {
    const Shape& shape = program_.buffers[buffer].type.shape;
    return element_count({shape.begin() + axis + 1, shape.end()}) == 1;
  }

  static Layout undone(Layout layout) {
    for (auto& [buffer, axis] : layout) axis = -1;
    return layout;
  }

  /// Gives what undoes it.
  Layout apply(const Layout& layout) {
    Layout before;
    for (const auto& [buffer, axis] : layout) {
      if (program_.buffers[buffer].inner_axis != axis)
        before[buffer] = std::exchange(program_.buffers[buffer].inner_axis, axis);
      program_.buffers[twin(buffer)].inner_axis = axis;
    }
    return before;
  }

  double cycles(size_t position) {
    std::vector<int> key = {static_cast<int>(position)};
    for (const Term& term : kernels_[position]->terms) {
      if (term.touches_memory()) key.push_back(program_.buffers[term.buffer].inner_axis);
    }
    const auto [entry, added] = estimates_.try_emplace(key);
    if (!added) return entry->second;
    if (const auto layer = find_layer(*kernels_[position], program_, options_))
      return entry->second = layer->instructions;
    if (const auto words = find_words(*kernels_[position], program_, options_)) return entry->second = words->cycles;
    const auto [alike, is_first] = by_signature_.try_emplace(signature_of(*kernels_[position], program_));
    if (is_first) alike->second = best_cycles(*kernels_[position], program_, options_);
    return entry->second = alike->second;
  }

  /// Of the kernels that touch these buffers, as they are laid out now.
  double cycles(const Layout& buffers) {
    std::set<size_t> touching;
    for (const auto& [buffer, axis] : buffers) touching.insert(users_[buffer].begin(), users_[buffer].end());
    double total = 0;
    for (const size_t position : touching) total += cycles(position);
    return total;
  }

  void attempt(const Layout& move) {
    const Layout before = apply(move);
    const double moved = cycles(before);
    const Layout after = apply(before);
    if (moved < kWorthwhile * cycles(before)) apply(after);
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<Kernel*> kernels_;
  std::vector<std::set<size_t>> users_;
  std::map<int, const StateBuffers*> states_;  // By either of their buffers.
  llvm::EquivalenceClasses<BufferAxis> links_;
  std::set<BufferAxis> channels_;
  std::map<std::vector<int>, double> estimates_;
  std::unordered_map<std::string, double> by_signature_;
};

}  // namespace

void choose_layout(Program& program, const PipelineOptions& options) {
  // They count as packed, so that a network is laid out alike whoever holds its weights.
  const std::set<int> filters = filters_among_inputs(program, options);
  for (const int id : filters) program.buffers[id].storage = Storage::Weight;
  Chooser chooser(program, options);
  chooser.run();
  chooser.undo_refused();
  for (const int id : filters) program.buffers[id].storage = Storage::Input;
}

}  // namespace ingot
