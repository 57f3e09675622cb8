// What docs/firmware.md promises, through the real program.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>

#include <filesystem>
#include <regex>

#include "ir/target.h"
#include "tests/driver/command_line.h"
#include "tests/support/samples.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kRunningSum = R"(ingot-ir 1
input %x: i32[4] "x"
input %sum: i32[4] "sum"
%next: i32[4] = add %x, %sum
%y: i32[4] = mul %next, %next
output %y "y"
output %next "next"
)";

constexpr const char* kSelfTestMain = R"(
#include <stdio.h>
#include "m_self_test.h"
int main(void) {
  _Alignas(M_ARENA_ALIGNMENT) static unsigned char memory[M_SELF_TEST_BYTES];
  return printf("%d", m_self_test(memory)) < 0;
})";

const Words kStrict = {"-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"};

class ForFirmware : public CommandLine {
 protected:
  static std::string succeed(std::initializer_list<Words> parts) {
    Words command;
    for (const Words& part : parts) llvm::append_range(command, part);
    const Outcome outcome = run_process(command);
    require(outcome.status == 0, join(command, " "), "\n", outcome.errors);
    return outcome.output;
  }

  /// Gives the paths of the sources.
  Words compile(const std::string& model, const Words& options) const {
    const std::string paths = succeed({{INGOT_PROGRAM, "compile", model, "-o", out, "--name", "m"}, options});
    Words sources;
    for (const llvm::StringRef path : llvm::split(paths, '\n')) {
      if (path.ends_with(".cpp")) sources.push_back(path.str());
    }
    return sources;
  }

  /// What a program in C prints.
  std::string run_on_host(const char* main, const Words& sources, const Words& flags = {}) const {
    succeed({{"gcc", "-I", out, file("main.c", main)}, sources, kStrict, flags, {"-lm", "-o", folder / "main"}});
    return succeed({{folder / "main"}});
  }

  std::string self_test(const std::string& model, Words options) const {
    options.insert(options.end(), {"--self-test", "--target", "portable"});
    return run_on_host(kSelfTestMain, compile(model, options), {"-fsanitize=address"});
  }

  /// One relocatable object of all the sources, built with no header but the compiler's own.
  std::string build_bare(const std::string& prefix, const Words& flags, const Words& sources) const {
    const std::string own_headers =
        llvm::StringRef(succeed({{prefix + "gcc", "-print-file-name=include"}})).trim().str();
    succeed({{prefix + "gcc", "-std=c++17", "-O2", "-fno-exceptions", "-ffreestanding", "-nostdinc", "-isystem",
              own_headers},
             flags,
             kStrict,
             sources,
             {"-nostdlib", "-r", "-o", folder / "all.o"}});
    return folder / "all.o";
  }

  static void replace_in(const std::string& path, const char* pattern, const char* replacement) {
    const std::string before = read_file(path);
    const std::string after = std::regex_replace(before, std::regex(pattern), replacement);
    require(after != before, path, " has no ", pattern);
    write_file(path, after);
  }
};

TEST_F(ForFirmware, StateIsCarriedOnABoard) {
  const auto steps = [](const std::vector<int32_t>& values) { return tensor_of(DType::I32, {2, 4}, values); };
  EXPECT_THAT(ingot({"verify", file("sum.ir", kRunningSum), "--target", "cortex-m4", "--state", "sum=next", "--steps",
                     "--inputs", npz("in.npz", {{"x", steps({1, 2, 3, 4, 1, 1, 1, -9})}}), "--expected",
                     npz("out.npz", {{"y", steps({1, 4, 9, 16, 4, 9, 16, 25})}})}),
              succeeds());
}

TEST_F(ForFirmware, BenchAddsUpRamAndTheKernelsInstructions) {
  const llvm::json::Object report = json_from({"bench", kDigits, "--target", "cortex-m4", "--profile", "--json"});
  const auto figure = [&](const char* key) { return report.getInteger(key).value(); };
  EXPECT_GT(figure("stack_bytes"), 0);
  EXPECT_EQ(figure("ram_bytes"), figure("arena_bytes") + (64 + 10) * 4 + figure("stack_bytes"));
  EXPECT_GT(figure("flash_bytes"), figure("weight_bytes"));
  int64_t sum = 0;
  for (const llvm::json::Value& kernel : *report.getArray("kernels"))
    sum += kernel.getAsObject()->getInteger("instructions").value();
  EXPECT_GT(sum, 10'000);
  EXPECT_NEAR(sum, figure("instructions"), 300);
}

TEST_F(ForFirmware, BenchProfilesOnTheHostToo) {
  EXPECT_THAT(ingot({"bench", kDigits, "--profile", "--seconds", "0"}).output,
              testing::ContainsRegex("median .*Mean us.* 0 +[a-z]+ +[0-9]+\\.[0-9]+ +[0-9.]+% +1 "));
}

TEST_F(ForFirmware, AMissingToolNamesItsPackage) {
  const auto bench = [&](const char* target) {
    return ingot({"bench", kDigits, "--target", target}, {"PATH=" + folder.path()});
  };
  EXPECT_THAT(bench("cortex-m4"), Ends(1, "apt install gcc-arm-none-eabi libnewlib-arm-none-eabi"));
  EXPECT_THAT(bench("rv32"), Ends(1, "apt install gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"));
  std::filesystem::create_symlink("/bin/false", folder / "arm-none-eabi-gcc");
  EXPECT_THAT(bench("cortex-m55"), Ends(1, "apt install qemu-system-arm"));
  std::filesystem::create_symlink("/bin/false", folder / "qemu-system-arm");
  EXPECT_THAT(bench("cortex-m0"), Ends(1, "apt install libnewlib-arm-none-eabi"));
}

TEST_F(ForFirmware, AModelThatOutgrowsTheBoardIsRefused) {
  const std::string model =
      file("large.ir", R"(ingot-ir 1  input %x: i8[9000000] "x"  %y: i8[9000000] = neg %x  output %y "y")");
  EXPECT_THAT(ingot({"bench", model, "--target", "cortex-m4"}),
              Ends(1, "mps2-an386, the emulated board for cortex-m4, holds 16777216"));
}

TEST_F(ForFirmware, IndicesWidenWhereTheyMust) {
  const std::string model = file("wide.ir", R"(ingot-ir 1  input %x: i64[3] "x"
    %k: i64[3] = iota i0 * 2000000000  %y: i64[3] = add %x, %k  output %y "y")");
  EXPECT_THAT(ingot({"verify", model, "--target", "cortex-m4", "--disable-pass", "fold-constants", "--inputs",
                     npz("in.npz", {{"x", Tensor::of_ints({1, 2, 3})}}), "--expected",
                     npz("out.npz", {{"y", Tensor::of_ints({1, 2'000'000'002, 4'000'000'003})}})}),
              succeeds());
}

TEST_F(ForFirmware, AnIntegerModelNeedsNoLibraryHeaderAndNoFloatingPoint) {
  // Without a floating-point unit, any use of a float is a call.
  const std::pair<const char*, Words> builds[] = {{"cortex-m0", target_named("cortex-m0").flags},
                                                  {"cortex-m4", {"-mcpu=cortex-m4", "-mfloat-abi=soft"}},
                                                  {"cortex-m55", {"-mcpu=cortex-m55+nofp", "-mfloat-abi=hard"}},
                                                  {"rv32", target_named("rv32").flags}};
  for (const auto& [target, flags] : builds) {
    const std::string prefix = target == std::string("rv32") ? "riscv64-unknown-elf-" : "arm-none-eabi-";
    const std::string object = build_bare(prefix, flags, compile(kGestures, {"--target", target, "--self-test"}));
    const std::string needed = succeed({{prefix + "nm", "--undefined-only", "--format=just-symbols", object}});
    const std::regex allowed(
        R"(((mem(cpy|move|set)|__aeabi_(u?[il]div\w*|l(mul|lsl|lsr|asr))|__\w+[sd]i[23]|__gnu_thumb1_\w+)\n)*)");
    EXPECT_TRUE(std::regex_match(needed, allowed)) << target << " needs\n" << needed;
  }
}

TEST_F(ForFirmware, ClangBuildsForEachCoreWithoutWarnings) {
  for (const std::string target : {"cortex-m0", "cortex-m4", "cortex-m55", "rv32"}) {
    const Words clang = {"clang++-19",     target == "rv32" ? "--target=riscv32-none-elf" : "--target=arm-none-eabi",
                         "-std=c++17",     "-O2",
                         "-ffreestanding", "-o",
                         folder / "m.o",   "-c"};
    for (const char* model : {kGestures, kDigits})
      succeed({clang, {compile(model, {"--target", target}).at(0)}, target_named(target).flags, kStrict});
  }
}

TEST_F(ForFirmware, WeightsAndArenaGoToTheirSections) {
  const Words options = {"--target", "cortex-m4", "--weights-section", ".qspi", "--arena-section", ".dtcm"};
  const std::string object = build_bare("arm-none-eabi-", target_named("cortex-m4").flags, compile(kDigits, options));
  const std::string symbols = succeed({{"arm-none-eabi-objdump", "-t", object}});
  const int64_t arena =
      json_from({"inspect", kDigits, "--target", "cortex-m4", "--json"}).getInteger("arena_bytes").value();
  EXPECT_THAT(symbols, HasSubstr(cat(".dtcm\t", llvm::format("%08x", arena), " m_arena\n")));
  EXPECT_THAT(symbols, testing::ContainsRegex("\\.qspi\t[0-9a-f]+ m_weight_0\n"));
  EXPECT_THAT(symbols, Not(testing::ContainsRegex("\\.rodata\t[0-9a-f]+ m_weight")));
  EXPECT_THAT(ingot({"compile", kDigits, "-o", out, "--arena-section", "a\"b"}), Ends(2, "not a section's name"));
}

TEST_F(ForFirmware, OptionalSourcesGoWithTheirOptionsButAUsersOwnStay) {
  compile(kDigits, {"--self-test", "--arena-section", ".dtcm"});
  write_file(path_in(out, "m_arena.cpp"), "// Mine.");
  compile(kDigits, {});
  EXPECT_FALSE(std::filesystem::exists(path_in(out, "m_self_test.cpp")));
  EXPECT_EQ(read_file(path_in(out, "m_arena.cpp")), "// Mine.");
}

TEST_F(ForFirmware, HooksSurroundEachKernelAndNeedNotBeDefined) {
  const std::string model = file("two.ir", R"(ingot-ir 1  input %x: f32[4] "x"
    %a: f32[4] = neg %x from "first"  %b: f32[] = reduce add over [4] %x[r0] from "second"  output %a "a"  output %b "b")");
  const Words sources = compile(model, {"--profile", "--target", "portable"});
  EXPECT_EQ(run_on_host(R"(
    #include <stdio.h>
    #include "m.h"
    static const char* const kNames[M_KERNEL_COUNT] = M_KERNEL_NAMES;
    void m_kernel_begin(int kernel) { printf("[%s", kNames[kernel]); }
    void m_kernel_end(int kernel) { printf(" %d]", kernel); }
    int main(void) { float x[4] = {0}, a[4], b; return m_run(0, x, a, &b); })",
                        sources),
            "[map first 0][reduce second 1]");
  EXPECT_EQ(run_on_host("#include \"m.h\"\nint main(void) { float x[4] = {0}, a[4], b; return m_run(0, x, a, &b); }",
                        sources),
            "");
}

TEST_F(ForFirmware, ClangBuildsTheSelfTestWithoutWarnings) {
  compile(kDigits, {"--self-test", "--target", "portable"});
  succeed({{"clang++-19", "-std=c++17", "-fsyntax-only", path_in(out, "m_self_test.cpp")}, kStrict});
}

TEST_F(ForFirmware, TheSelfTestSeesAWrongWeightAndLostState) {
  Words sources = compile(kDigits, {"--self-test", "--target", "portable"});
  EXPECT_EQ(run_on_host(kSelfTestMain, sources), "0");
  replace_in(path_in(out, "m_weights.cpp"), R"(m_weight_0\[\] =)", R"($& "four")");
  EXPECT_EQ(run_on_host(kSelfTestMain, sources), "-1");

  sources = compile(file("sum.ir", std::regex_replace(kRunningSum, std::regex("i32"), "i8")),
                    {"--self-test", "--target", "portable", "--state", "sum=next"});
  EXPECT_EQ(run_on_host(kSelfTestMain, sources), "0");
  replace_in(path_in(out, "m_self_test.cpp"), "const int status", "m_reset(state); $&");
  EXPECT_EQ(run_on_host(kSelfTestMain, sources), "-1");
}

TEST_F(ForFirmware, TheSelfTestTakesEveryKindOfCall) {
  const std::string sized = file("sized.ir", R"(ingot-ir 1  size $n in 1..8 "n"  input %x: f32[$n] "x"
    %y: f32[$n] = log %x  %h: f16[$n] = cast %y  output %y "y"  output %h "h")");
  EXPECT_EQ(self_test(sized, {"--inputs", npz("in.npz", {{"x", floats({-1, 0, 3})}})}), "0");
  const std::string sum = file("sum.ir", kRunningSum);
  const std::string steps = npz("steps.npz", {{"x", tensor_of<int32_t>(DType::I32, {2, 4}, {1, 2, 3, 4, 5, 6, 7, 8})}});
  EXPECT_EQ(self_test(sum, {"--state", "sum=next", "--in-place", "x=y", "--steps", "--inputs", steps}), "0");
  const std::string decays = file("decays.ir", std::regex_replace(kRunningSum, std::regex("i32"), "f32"));
  EXPECT_EQ(self_test(decays, {"--state", "sum=next", "--profile"}), "0");
  EXPECT_EQ(self_test(kDigits, {"--io-in-arena"}), "0");
  EXPECT_THAT(ingot({"compile", sum, "-o", out, "--inputs", steps}), Ends(2, "--self-test"));
}

}  // namespace
}  // namespace ingot
