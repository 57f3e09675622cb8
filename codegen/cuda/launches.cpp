// The host never waits, so the GPU makes every decision that depends on data. Each thread works out each symbol, loop
// condition and error for itself. They all read the same memory after the same barrier, and so they all agree.
#include "codegen/cuda/launches.h"

#include <llvm/ADT/STLExtras.h>

#include "codegen/cuda/forms.h"
#include "codegen/cuda/launch_parameters.h"
#include "codegen/cuda/team.h"
#include "codegen/externs.h"
#include "ir/graph.h"
#include "ir/launch.h"

namespace ingot {
namespace {

using Steps = std::span<const Step>;

// The status codes, as the header has them.
constexpr const char *kOk = "kOk", *kBadIndex = "kIndexOutOfRange";

/// Of memory, in a phase.
enum class Users : uint8_t { None, FirstBlock, All };

bool writes_state(const Step& step, const Program& program) {
  return llvm::any_of(step.kernel.terms, [&](const Term& term) {
    return term.kind == Term::Kind::Store && program.buffers[term.buffer].storage == Storage::State;
  });
}

/// What passes from each launch to those after it.
struct Sequence {
  const Program& program;
  const Interface& interface;
  const std::vector<Step>& steps;
  DeviceCode& device;
  size_t first_number = 0;             ///< Of the first step, for the names of functions.
  std::map<std::string, int> symbols;  ///< The control word of each.
  int last_status = -1;                ///< The control word of the last launch that may have stopped the call.
  int words = 1;
  bool checked = false;  ///< Whether a kernel so far has checked subscripts.

  std::string word(int number) const {
    return cat("*at<int64_t>(arena, ", program.arena_bytes - 8 * (control_words(program) - number), ")");
  }
};

class LaunchPrinter {
 public:
  /// The steps may be none, if there is only something to report.
  LaunchPrinter(Sequence& sequence, size_t first, size_t end, bool reports)
      : sequence_(sequence),
        program_(sequence.program),
        first_(first),
        end_(end),
        reports_(reports),
        team_(team_for(sequence.steps, first, end, program_)),
        parameters_(sequence.interface) {}

  void print(Code& host) {
    if (const auto step = llvm::find_if(steps(), needs_host); step != steps().end())
      return print_from_host(*step, host);
    const int earlier_status = sequence_.last_status;
    const auto earlier_symbols = sequence_.symbols;
    for_each_phase(sequence_.steps, first_, end_, [&](size_t now, Steps phase) { print_phase(now, phase); });
    if (reports_) report_shapes();

    Code start;
    if (earlier_status >= 0)
      start.line("if (", word(earlier_status), " != kOk) return static_cast<int>(", word(earlier_status), ");");
    for (const auto& [symbol, number] : earlier_symbols) {
      if (used_symbols_.contains(symbol))
        start.line("[[maybe_unused]] const auto ", c_variable(symbol), " = static_cast<Index>(", word(number), ");");
    }
    const std::string name = define(start.text() + body_.text(), earlier_status >= 0 || stops_);
    host.line("launch.", team_.launcher(), "(", name, ", ", c_index(team_.blocks), parameters_.arguments(), ");");
  }

 private:
  Steps steps() const { return Steps(sequence_.steps).subspan(first_, end_ - first_); }

  bool has_work(const Step& step) const {
    return step.kind == Step::Kind::Call && !needs_host(step) && !does_nothing(step.kernel, program_);
  }

  std::string word(int number) {
    parameters_.use("void*", "arena");
    return sequence_.word(number);
  }

  // The user's own kernel, or a function that is given the stream.
  void print_from_host(const Step& step, Code& host) {
    const ExternCall call(step.kernel, program_, [&](int id) { return parameters_.pointer(id); });
    const std::string lead =
        cat(call.callee().function, ", for ", join(step.kernel.sources), ", is started by the host, ");
    const char* remedy = "; write it as a function of one element instead";
    require(steps().size() == 1, lead, "and so cannot be inside a loop or a branch", remedy);
    require(host_knows(step.kernel.symbols(), program_), lead, "which does not know sizes that depend on data", remedy);
    require(!writes_state(step, program_) || (!sequence_.checked && sequence_.last_status < 0), lead,
            "and so would change the state even in a call that has failed", remedy);
    const std::string arguments = call.arguments();
    host.line(llvm::StringRef(c_comment("extern of", step.kernel.sources)).rtrim());
    host.open();
    parameters_.define_on_host(host);
    if (call.callee().form == Extern::Form::Grid) {
      host.line("launch.own(", call.function(), ", ", join(std::span(call.indices()).first(3), ", ", c_index), ", ",
                arguments, ");");
    } else {
      host.line("launch.call([&] { return ", call.function(), "(", arguments, "); });");
    }
    host.close();
  }

  std::string index(const IndexExpr& expr) {
    expr.collect_variables(used_symbols_);
    return c_index(expr);
  }

  std::string begin_call(size_t now) {
    const Kernel& kernel = sequence_.steps[now].kernel;
    const Function function = print_device_function(kernel, program_);
    used_symbols_.insert(function.symbols.begin(), function.symbols.end());
    return sequence_.device.functions.begin_call(function, kernel, sequence_.first_number + now,
                                                 [&](int id) { return parameters_.pointer(id); });
  }

  // Between two phases that only the first block has work in, the others need not be waited for.
  void barrier(Users next = Users::All) {
    const Users last = std::exchange(users_, Users::None);
    if (last == Users::None) return;
    const bool in_block = last == Users::FirstBlock && next == Users::FirstBlock;
    body_.line(team_.kind == Team::Block || in_block ? "__syncthreads();"
               : team_.kind == Team::Cluster         ? "sync_cluster();"
                                                     : "sync_grid();");
    if (in_block) users_ = last;
  }

  bool guards_state(const Step& step) const { return sequence_.checked && writes_state(step, program_); }

  // A loop's first and last steps go by all that is between them. Every thread reads a symbol or a condition.
  Users users_of(size_t now, size_t count) const {
    const Step::Kind kind = sequence_.steps[now].kind;
    if (kind == Step::Kind::End) return region_users_.back();
    if (kind == Step::Kind::Loop) {
      for (int depth = 1; depth > 0; ++count) {
        const Step::Kind inner = sequence_.steps[now + count].kind;
        depth += inner == Step::Kind::End ? -1 : inner == Step::Kind::Loop || inner == Step::Kind::If ? 1 : 0;
      }
    }
    bool alone = true;
    for_each_phase(sequence_.steps, now, now + count, [&](size_t, Steps phase) {
      alone = alone && blocks_of(phase).range().hi <= 1 && llvm::none_of(phase, [&](const Step& step) {
                return step.kind == Step::Kind::Symbol || step.kind == Step::Kind::Else || step.buffer >= 0 ||
                       guards_state(step);
              });
    });
    return alone ? Users::FirstBlock : Users::All;
  }

  void define_symbol(size_t now) {
    const Step& step = sequence_.steps[now];
    const std::string local = cat("local", step.kernel.store().buffer), call = begin_call(now) + ")";
    body_.line(c_name_of(step.kernel.store().dtype), " ", local, " = 0;");
    body_.line(step.kernel.can_fail() ? cat("if (!", call, ") return ", kBadIndex) : call, ";");
    check_and_name(body_, local, step.symbol, step.range, step.fills_cache ? "kCacheFull" : "kSizeOutOfRange");
    stops_ = true;
    if (!region_users_.empty() || reports_) return;
    sequence_.symbols[step.symbol] = sequence_.words++;
    body_.line("if (is_first_thread()) ", word(sequence_.symbols[step.symbol]), " = ", c_variable(step.symbol), ";");
  }

  void call(size_t now, const IndexExpr& first_block) {
    const Kernel& kernel = sequence_.steps[now].kernel;
    const int64_t bytes = kernel.grid->shared_bytes;
    const std::string block = first_block == 0 ? "block" : cat("block - (", index(first_block), ")");
    const std::string text = cat(begin_call(now), ", ", block, bytes > 0 ? ", &shared)" : ")");
    body_.line(kernel.can_fail() ? cat("if (!", text, ") ", word(0), " = 1") : text, ";");
    if (bytes > 0) body_.line("__syncthreads();");
    shared_bytes_ = std::max(shared_bytes_, bytes);
    contracts_ = contracts_ || kernel.grid->form == Grid::Form::Contraction;
  }

  // Each leader has blocks of its own, in which its followers come after it.
  void print_calls(size_t first, Steps phase) {
    std::map<int64_t, std::vector<size_t>> followers;
    for (size_t now = first; now < first + phase.size(); ++now) {
      if (sequence_.steps[now].kind == Step::Kind::Call)
        followers[leader_of(sequence_.steps, static_cast<int64_t>(now))].push_back(now);
    }
    if (llvm::none_of(phase, [&](const Step& step) { return has_work(step); })) return;
    body_.open("for (Index block = first_block(); block < ", index(blocks_of(phase)), "; block += block_step())");
    size_t done = 0;
    for (const auto& [leader, members] : followers) {
      const std::string test = cat("if (block < ", index(blocks_of(phase.first(leader - first + 1))), ")");
      if (++done > 1) body_.reopen(done < followers.size() ? "else " + test : "else");
      if (done == 1 && followers.size() > 1) body_.open(test);
      for (const size_t now : members) {
        if (has_work(sequence_.steps[now])) call(now, blocks_of(phase.first(leader - first)));
      }
    }
    if (followers.size() > 1) body_.close();
    body_.close();
  }

  void stop_if_bad_index() {
    body_.line("if (", word(0), " != 0) return ", kBadIndex, ";");
    stops_ = true;
  }

  // A thread must have read the condition before another goes on to overwrite it.
  std::string read_condition(size_t now) {
    const std::string name = cat("holds", now);
    body_.line("const bool ", name, " = *", parameters_.pointer(sequence_.steps[now].buffer), ";");
    users_ = Users::All;
    barrier();
    return name;
  }

  void begin_loop(size_t now) {
    const Step& step = sequence_.steps[now];
    const std::string trip = c_variable(step.symbol);
    body_.open("for (Index ", trip, " = 0; ", trip, " < ", index(step.trips), "; ++", trip, ")");
    if (step.buffer < 0) return;
    // After an error, the condition might hold for ever.
    if (sequence_.checked || llvm::any_of(steps(), checks_subscripts)) stop_if_bad_index();
    const std::string holds = read_condition(now);
    body_.line("if (!", holds, ") break;");
  }

  void print_phase(size_t now, Steps phase) {
    const Users users = users_of(now, phase.size());
    barrier(users);
    switch (phase[0].kind) {
      case Step::Kind::Loop: region_users_.push_back(users); return begin_loop(now);
      case Step::Kind::If: region_users_.push_back(users); return body_.open("if (", read_condition(now), ")");
      case Step::Kind::Else: return body_.reopen("else");
      case Step::Kind::End: region_users_.pop_back(); return body_.close();
      default: break;
    }
    if (llvm::any_of(phase, [&](const Step& step) { return guards_state(step); })) {
      stop_if_bad_index();
      // A scatter into state may itself raise the flag.
      if (team_.kind != Team::Apart && llvm::any_of(phase, checks_subscripts)) users_ = Users::All;
      barrier();
    }
    for (size_t k = 0; k < phase.size(); ++k) {
      if (phase[k].kind == Step::Kind::Symbol) define_symbol(now + k);
    }
    print_calls(now, phase);
    sequence_.checked = sequence_.checked || llvm::any_of(phase, checks_subscripts);
    users_ = users;
  }

  void report_shapes() {
    for (const auto& [id, name] : sequence_.interface.shapes()) {
      for (const IndexExpr& extent : program_.buffers[id].type.shape) extent.collect_variables(used_symbols_);
      report_shape(body_, program_.buffers[id].type.shape, name,
                   cat("is_first_thread() && ", parameters_.use("int64_t*", name), " != nullptr"));
    }
  }

  static void paste(Code& code, llvm::StringRef lines) {
    while (!lines.empty()) {
      const auto [line, rest] = lines.split('\n');
      code.line(line);
      lines = rest;
    }
  }

  std::string print_kernel_body(const std::string& statements, bool may_stop) {
    Code code;
    code.open();
    if (shared_bytes_ > 0) code.line("__shared__ SharedMemory<", shared_bytes_, "> shared;");
    code.line("follow_last_launch();");
    if (may_stop) code.open("[[maybe_unused]] const int result = [&]() -> int");
    paste(code, statements);
    if (may_stop) {
      code.line("return ", kOk, ";");
      code.close("();");
    }
    if (reports_) {
      code.line("if (is_first_thread() && ", parameters_.use("int32_t*", "status"),
                " != nullptr) *status = ", sequence_.checked ? cat(word(0), " != 0 ? ", kBadIndex, " : ") : "",
                may_stop ? "result" : kOk, ";");
    } else if (stops_) {
      sequence_.last_status = sequence_.words++;
      code.line("if (is_first_thread()) ", word(sequence_.last_status), " = result;");
    }
    code.close();
    return code.text();
  }

  std::string define(const std::string& statements, bool may_stop) {
    const std::string body = print_kernel_body(statements, may_stop);
    for (const Size& size : program_.sizes) {
      if (used_symbols_.contains(size.symbol)) parameters_.use("[[maybe_unused]] Index", c_variable(size.symbol));
    }
    DeviceCode& device = sequence_.device;
    const auto named = std::ranges::find_if(steps(), &Step::has_kernel);
    const size_t number = device.kernel_names.size();
    const std::string name =
        named == steps().end() ? cat("launch", number, "_report") : function_name("launch", number, named->kernel);
    // Left to choose, the compiler would spill registers or keep few loads in flight, to fit more blocks.
    const bool roomy = contracts_ || team_.kind != Team::Apart;
    device.kernels.line("\n__global__ void __launch_bounds__(kBlockThreads", roomy ? ", 1) " : ") ", name, "(",
                        parameters_.declarations(), ") ", llvm::StringRef(body).rtrim());
    return device.kernel_names.emplace_back(name);
  }

  Sequence& sequence_;
  const Program& program_;
  const size_t first_, end_;
  const bool reports_;  // It is the last, and writes the status and the shapes.
  const Team team_;
  int64_t shared_bytes_ = 0;
  Code body_;
  LaunchParameters parameters_;
  Names used_symbols_;
  std::vector<Users> region_users_;  // Of the loops and branches that are open.
  Users users_ = Users::None;        // Since the last barrier of all blocks.
  bool stops_ = false, contracts_ = false;
};

}  // namespace

void print_run_launches(const Program& program, const Interface& interface, DeviceCode& device, Code& host) {
  Sequence sequence{program, interface, program.steps, device, interface.first_step()};
  if (llvm::any_of(program.steps, checks_subscripts)) host.line("launch.clear(&", sequence.word(0), ", 8);");
  const bool reports_apart = needs_last_report(program);
  for (const Interval launch : launches_of(program.steps)) {
    const bool is_last = launch.hi + 1 == std::ssize(program.steps);
    LaunchPrinter(sequence, launch.lo, launch.hi + 1, is_last && !reports_apart).print(host);
  }
  if (reports_apart) LaunchPrinter(sequence, 0, 0, true).print(host);
}

void print_reset_launches(const Program& program, const Interface& interface, DeviceCode& device, Code& host) {
  std::vector<Step> steps;
  for (const Kernel& kernel : program.reset) steps.push_back({.kernel = kernel});
  Sequence sequence{program, interface, steps, device, program.steps.size()};
  host.line("launch.clear(state, sizeof *state);");
  for (size_t k = 0; k < steps.size(); ++k) LaunchPrinter(sequence, k, k + 1, false).print(host);
}

}  // namespace ingot
