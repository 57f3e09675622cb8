// What docs/emitted-code.md promises of the output.
#include <llvm/ADT/StringExtras.h>

#include <cmath>
#include <regex>

#include "driver/harness.h"
#include "frontend/read_model.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "tests/driver/support.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::Not;

// Names are hostile, and the kernels cover products, rows, rolls, subscripts and symbols.
std::string mixed_model(int64_t rows) {
  return std::regex_replace(R"(ingot-ir 1
    input %x: f32[ROWS, 20] "*/ int\0A#error \5C"
    input %k: i64[] "class"
    symbol $s in 0..19 = %k
    %w: f32[20, 20] = iota i0 - i1
    %c: f32[20, 20] = tanh %w
    %p: f32[ROWS, 20] = contract over [20] %x[i0, r0], %c[r0, i1] from "dense/MatMul", "??/\0A#error"
    %m: f32[ROWS, 1] = reduce max over [20] %p[i0, r0]
    %d: f32[ROWS, 20] = sub %p, %m
    %a: f32[ROWS, 20] = abs %d
    %e: f32[ROWS, 20] = sigmoid %a
    %g: f32[ROWS] = gather over [20] %e[i0, g0], %k
    %r: f32[ROWS, 20] = roll %x by [1, $s]
    output %g "y.0"
    output %r "y:0")",
                            std::regex("ROWS"), cat(rows));
}

EmittedModel emit(Graph graph, const std::string& name, const char* target = "native",
                  std::vector<std::pair<std::string, std::string>> in_place = {}) {
  EmittedModel model{name,
                     run_pipeline(std::move(graph), {.target = target_named(target), .in_place = std::move(in_place)})};
  model.files = emit_cpp(model.program, {name, target_named(target), "--target x", "c0ffee"});
  return model;
}

EmittedModel emit(const std::string& text, const std::string& name, const char* target = "native") {
  return emit(parse_graph(text, name), name, target);
}

Graph digits() { return read_model(INGOT_SOURCE_DIR "/samples/digits/model.onnx", {}).graph; }

std::string succeed(Words command, const Words& more = {}) {
  command.insert(command.end(), more.begin(), more.end());
  const Outcome outcome = run_process(command);
  EXPECT_EQ(outcome.status, 0) << join(command, " ") << "\n" << outcome.errors;
  return outcome.output;
}

class Promises : public testing::Test {
 protected:
  void write(const EmittedModel& model) { replace_files(folder_.path(), model.files); }

  std::string build(const std::string& name, const Words& more = {}, const char* compiler = "g++") {
    succeed({compiler, "-std=c++17", "-O2", "-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror", "-c",
             folder_ / (name + ".cpp"), "-o", folder_ / (name + ".o")},
            more);
    return folder_ / (name + ".o");
  }

  int largest_frame(const EmittedModel& model) {
    write(model);
    Words flags = target_named("native").flags;
    flags.emplace_back("-fstack-usage");
    build(model.name, flags);
    const std::string usage = read_file(folder_ / (model.name + ".su"));
    EXPECT_THAT(usage, Not(HasSubstr("dynamic\n")));
    int largest = 0;
    for (const llvm::StringRef line : llvm::split(llvm::StringRef(usage).rtrim(), '\n')) {
      largest = std::max(largest, std::stoi(line.split('\t').second.str()));
    }
    return largest;
  }

  // As C, followed by `more` statements. The model is called `mixed`.
  void run_example(const EmittedModel& model, const char* more) {
    write(model);
    std::string example;
    for (llvm::StringRef line :
         llvm::split(llvm::StringRef(model.files[0].text).split("A complete call").second, '\n')) {
      if (line.consume_front("//   ")) example += line.str() + "\n";
    }
    ASSERT_THAT(example, HasSubstr("mixed_run("));
    write_file(folder_ / "main.c",
               cat("#include <stdalign.h>\n#include \"mixed.h\"\nint main(void) {\n", example, more, "return 0;\n}\n"));
    succeed({"gcc", "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", folder_ / "main.c", build("mixed"),
             build("mixed_weights"), "-lm", "-o", folder_ / "main"});
    succeed({folder_ / "main"});
  }

  TemporaryFolder folder_;
};

TEST_F(Promises, BuildsWithoutWarningsAndDespiteMacros) {
  const Words macros = {"-Dmin(a,b)=((a)<(b)?(a):(b))", "-Dmax(a,b)=((a)>(b)?(a):(b))", "-Dabs(x)=((x)>0?(x):-(x))"};
  for (const char* target : {"portable", "avx2", "avx512"}) {
    write(emit(mixed_model(9), "mixed", target));
    write(emit(digits(), "digits", target));
    for (const char* compiler : {"g++", "clang++-19"}) {
      Words flags = target_named(target).flags;
      build("digits", flags, compiler);
      build("digits_weights", flags, compiler);
      flags.insert(flags.end(), macros.begin(), macros.end());
      build("mixed", flags, compiler);
    }
  }
  build("mixed", {"-DINGOT_PLAIN", "-pedantic", "-fno-exceptions", "-fno-rtti", "-O0"}, "clang++-19");
}

TEST_F(Promises, NeedsNoLibraryAndHasNoWritableData) {
  const EmittedModel model = emit(mixed_model(300), "mixed");
  write(model);
  for (const SourceFile& file : model.files) {
    EXPECT_FALSE(std::regex_search(
        file.text.substr(0, 20000),
        std::regex(R"(#include (?!"mixed|<(math\.h|string\.h|std[a-z]+\.h|[a-z]+intrin\.h|arm_neon\.h)>))")));
  }
  const std::string symbols = succeed({"nm", build("mixed", target_named("native").flags), build("mixed_weights")});
  EXPECT_THAT(symbols, HasSubstr("T mixed_run"));
  EXPECT_FALSE(std::regex_search(
      symbols,
      std::regex(R"( [bBdDCuVW] | U (?!mixed_weight|mem(cpy|move|set)\n|_GLOBAL_OFFSET|__stack_chk)|_GLOBAL__sub_I)")))
      << symbols;
}

TEST_F(Promises, TheHeaderIsCAndItsExampleRuns) {
  const EmittedModel model = emit(mixed_model(3), "mixed");
  run_example(model, "");
  EXPECT_THAT(model.files[0].text,
              testing::AllOf(HasSubstr("Ingot " INGOT_VERSION), HasSubstr("--target x"), HasSubstr("c0ffee"),
                             HasSubstr("MIXED_IN_INT_ERROR_SHAPE {3, 20}"), HasSubstr("MIXED_OUT_Y_0_2_TYPE float")));
}

TEST_F(Promises, TheHeaderSaysWhereInTheArenaInputsAndOutputsAre) {
  const Target& target = target_named("native");
  EmittedModel model{"mixed", run_pipeline(parse_graph(R"(ingot-ir 1
    input %x: i32[3] "x"  input %k: i32[] "k"  %y: i32[3] = mul %x, %k  output %y "y"  output %k "same")",
                                                       "mixed"),
                                           {.target = target, .ports_in_arena = true})};
  model.files = emit_cpp(model.program, {model.name, target});
  run_example(model,
              "in_x[0] = 2; in_x[2] = 5; *in_k = 3;\n"
              "if (mixed_run(arena) || out_y[0] != 6 || out_y[2] != 15 || *out_same != 3) return 2;\n");
}

TEST_F(Promises, LabelsReachCUnchanged) {
  write(emit(R"(ingot-ir 1
    input %x: i64[1] "x"
    output %x "y" labels ["a\22\5C", "??/\0A*/", "\C3\A91"])",
             "kinds"));
  write_file(folder_ / "main.c", R"(
    #include <stdio.h>
    #include "kinds.h"
    static const char* const names[] = KINDS_OUT_Y_LABELS;
    int main(void) {
      for (int k = 0; k < KINDS_OUT_Y_LABEL_COUNT; ++k) printf("%s|", names[k]);
      return 0;
    })");
  succeed({"gcc", "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", folder_ / "main.c", "-o", folder_ / "main"});
  EXPECT_EQ(succeed({folder_ / "main"}), "a\"\\|?\?/\n*/|\303\2511|");
}

TEST_F(Promises, TheHeaderGivesQuantizationParameters) {
  const char* text = R"(ingot-ir 1  input %x: i8[2] "x" scale 0.25 zero -3  output %x "y")";
  EXPECT_THAT(emit(print_graph(parse_graph(text, "q")), "q").files[0].text,
              HasSubstr("#define Q_IN_X_SCALE (0.25f)\n#define Q_IN_X_ZERO_POINT (-3)\n"));
}

TEST_F(Promises, ThreadsAndModelsShareOneProgram) {
  write(emit(digits(), "one", "portable"));
  write(emit(digits(), "two", "avx2"));
  write_file(folder_ / "main.cpp", R"(
    #include <cmath>
    #include <cstdlib>
    #include <thread>
    #include <vector>
    #include "one.h"
    #include "two.h"
    int main() {
      std::vector<std::thread> threads;
      for (int t = 0; t < 4; ++t) threads.emplace_back([t] {
        alignas(64) unsigned char a[ONE_ARENA_BYTES], b[TWO_ARENA_BYTES];
        float x[64], y[10], z[10];
        for (int round = 0; round < 200; ++round) {
          for (int k = 0; k < 64; ++k) x[k] = float((k * (t + 3) + round) % 17);
          for (unsigned char& byte : a) byte = static_cast<unsigned char>(round * 37);
          if (one_run(a, x, y) != ONE_OK || two_run(b, x, z) != TWO_OK) std::abort();
          for (int k = 0; k < 10; ++k) if (!(std::fabs(y[k] - z[k]) < 1e-3f)) std::abort();
        }
      });
      for (std::thread& thread : threads) thread.join();
    })");
  succeed({"g++", "-pthread", folder_ / "main.cpp", build("one"), build("one_weights"), build("two"),
           build("two_weights"), "-o", folder_ / "main"});
  succeed({folder_ / "main"});
}

TEST_F(Promises, TheStackDoesNotGrowWithTheTensors) {
  EXPECT_LT(largest_frame(emit(mixed_model(1'000'000), "large")), 4096);
}

TEST_F(Promises, ARollInPlaceNeedsUnder4KiB) {
  const char* text =
      R"(ingot-ir 1  input %x: f32[64, 64, 64, 64] "x"  %y: f32[64, 64, 64, 64] = roll %x by [0, 31, 5, 0]  output %y "y")";
  const EmittedModel model = emit(parse_graph(text, "roll"), "rolled", "native", {{"x", "y"}});
  EXPECT_EQ(model.program.arena_bytes, 0);
  EXPECT_LE(largest_frame(model), 4096);
}

TEST_F(Promises, BadSubscriptsAndSizesGiveAStatus) {
  const char* text =
      R"(ingot-ir 1  input %x: f32[3] "x"  input %k: i64[] "k"  %y: f32[] = gather over [3] %x[g0], %k  output %y "y")";
  const Harness harness({emit(text, "picked"), emit(mixed_model(1), "mixed")},
                        {"-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  const auto pick = [&](double k) {
    return harness.run(0, {floats({1, 2, 3}), Tensor::scalar(DType::I64, k)})[0].tensor.as_double();
  };
  EXPECT_EQ(pick(2), 3);
  for (const double k : {3.0, -1.0, 1e30}) EXPECT_THAT([&] { pick(k); }, refuses("index"));
  EXPECT_THAT(([&] { harness.run(1, {Tensor(DType::F32, {1, 20}), Tensor::scalar(DType::I64, 20)}); }),
              refuses("size"));
}

TEST_F(Promises, EmptyTensorsAreNotTouched) {
  const char* picked = R"(ingot-ir 1  size $n in 0..8 "n"  input %x: f32[$n] "x"  input %k: i64[2] "k"
    %y: f32[2] = gather over [$n] %x[g0], %k  output %y "y")";
  const char* centred = R"(ingot-ir 1  size $n in 0..1 "n"  input %x: f32[$n, 40] "x"
    %m: f32[$n, 1] = reduce max over [40] %x[i0, r0]  %y: f32[$n, 40] = sub %x, %m  output %y "y")";
  const Harness harness({emit(picked, "picked"), emit(centred, "centred")},
                        {"-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  EXPECT_THAT(([&] { harness.run(0, {Tensor(DType::F32, {0}), Tensor::of_ints({0, 0})}); }), refuses("an index"));
  EXPECT_EQ(harness.run(1, {Tensor(DType::F32, {0, 40})})[0].tensor.shape(), (Ints{0, 40}));
}

TEST_F(Promises, RowsThatALoopDidNotReachAreZero) {
  const char* text = R"(ingot-ir 1  input %go: bool[] "go"  input %x: f32[] "x"
    %last: bool[], %y: f32[3] = loop $t to 3 while (%go) { |%c: bool[]| %stop: bool[] = not %c  yield (%stop, %x) }
    output %y "y")";
  const Harness harness({emit(text, "stopped")}, {});
  EXPECT_EQ(harness.run(0, {Tensor::scalar(DType::Bool, 1), Tensor::scalar(DType::F32, 7)})[0].tensor,
            floats({7, 0, 0}));
}

TEST_F(Promises, SharedValuesArePrintedOnce) {
  std::string text = R"(ingot-ir 1  input %v0: i64[64] "x")";
  for (int k = 0; k < 60; ++k) text += cat(" %v", k + 1, ": i64[64] = mul %v", k, ", %v", k);
  EXPECT_LT(
      emit(text + R"( %f: f32[64] = cast %v60  %y: f32[64] = tanh %f  output %y "y")", "squares").files[1].text.size(),
      9000U);
}

TEST_F(Promises, NanAndInfinityPropagateAndStayInTheirRows) {
  const char* text = R"(ingot-ir 1  input %x: f32[3, 5] "x"
    %zero: f32[] = const [0]
    %w: f32[5, 5] = iota i0 + i1 + 1
    %p: f32[3, 5] = contract over [5] %x[i0, r0], %w[r0, i1]
    %r: f32[3, 5] = max %p, %zero
    %y: f32[3] = reduce max over [5] %r[i0, r0]
    output %y "y")";
  const Tensor x = floats({0, NAN, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, INFINITY}).reshaped({3, 5});
  for (const char* name : {"portable", "avx2", "avx512"}) {
    const Target& target = target_named(name);
    const Tensor y = Harness({emit(text, "m", name)}, runs_here(target) ? target.flags : Words{}).run(0, {x})[0].tensor;
    EXPECT_TRUE(std::isnan(y.as_double(0)));
    EXPECT_EQ(y.as_double(1), 5);
    EXPECT_EQ(y.as_double(2), INFINITY);
  }
}

TEST_F(Promises, TheBytesRepeatInAnyLocale) {
  const EmittedModel first = emit(digits(), "digits");
  // A comma for the point and dots between thousands, as in German.
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  const EmittedModel second = emit(digits(), "digits");
  std::locale::global(before);
  for (size_t k = 0; k < first.files.size(); ++k)
    EXPECT_TRUE(cat(first.files[k]) == cat(second.files[k])) << first.files[k].name;
}

TEST_F(Promises, KernelsAreNamedAndTheRuntimeIsOnlyWhatTheyUse) {
  const std::vector<SourceFile> files = emit(mixed_model(9), "mixed").files;
  EXPECT_THAT(files[1].text, testing::ContainsRegex("// matmul of \"dense/MatMul\".*void k[0-9]_dense_matmul"));
  EXPECT_THAT(files[2].text,
              testing::AllOf(HasSubstr("V sigmoid("), Not(HasSubstr("erf(")), Not(HasSubstr("roll_in_place"))));
  EXPECT_THAT(cat(files[3]), HasSubstr("mixed_weight_0[] ="));
}

}  // namespace
}  // namespace ingot
