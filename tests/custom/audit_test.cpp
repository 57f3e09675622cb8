#include "tests/custom/fixture.h"

namespace ingot {
namespace {

class Audit : public CustomOperators {
 protected:
  Outcome audit(const std::map<std::string, std::string>& sources, const Words& flags = {}) const {
    make_folder(out);
    for (const auto& [name, text] : sources) write_file(path_in(out, name), text);
    Words words = {"audit", out};
    llvm::append_range(words, flags);
    return ingot(words);
  }
};

TEST_F(Audit, FindsEachBreachAtItsLine) {
  const Outcome outcome = audit({{"a.cpp", R"(#include <stdlib.h>
#include <vector>
int* fresh() { return new int; }
int hidden(int n) { return int(std::vector<char>(n).size()); }
int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
void give_up() { throw 1; }
int count() { static int calls; return ++calls; }
int roll() { return rand(); }
int through(int (*function)()) { return function(); }
int grow(int n) { char room[n]; return room[0]; }
const int kEarly = roll();
)"},
                                 {"b.cpp", "int even(int n);\nint odd(int n) { return n != 0 && even(n - 1); }"}});
  for (const char* finding : {"a.cpp:3: heap", "a.cpp:4: heap", "b.cpp:2: recursion: even", "a.cpp:7: exceptions",
                              "a.cpp:8: mutable global: calls", "a.cpp:9: outside call: rand",
                              "a.cpp:10: indirect call", "a.cpp:11: stack", "static constructor"}) {
    EXPECT_THAT(outcome, Ends(1, finding));
  }
}

TEST_F(Audit, ReadsOperatorsThatNothingCalls) {
  const Outcome outcome = audit({{"ops.cpp", R"(#include <ingot/op.h>
INGOT_OP("A") static float a(float x) { return *new float(x); }
template <class T> INGOT_OP("B") T b(T x) { if (x < 0) throw 1; return x; }
template <class T> INGOT_OP("C") T c(T x) { return x & 1 ? c(x / 2) : x; }
template <class T> INGOT_OP("D") T d(T x) { static_assert(sizeof(T) == 1); return x; }
INGOT_OP("E") inline float e(float x) { thread_local float last; return last += x; })"}});
  for (const char* finding :
       {":2: heap", ":3: exceptions", ":4: recursion", ":5: template: d", ":6: mutable global: last"})
    EXPECT_THAT(outcome, Ends(1, finding));
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(Audit, IsNotMisledByNames) {
  const Outcome outcome = audit({{"a.cpp", R"(void log(const char* message);
void say() { log("!"); }
void pile(int n) { while (n--) __builtin_alloca(8); }
#line 1 "/elsewhere.y"
int* fresh() { return new int; })"},
                                 {"b.cpp", "struct Gain { Gain(); };\nGain::Gain() {}"},
                                 {"c.cpp", "struct Gain { Gain(); };\nvoid make() { Gain gain; }"}});
  for (const char* finding : {":2: outside call: log", ":3: stack", "a.cpp: heap"})
    EXPECT_THAT(outcome, Ends(1, finding));
  EXPECT_THAT(outcome.output, testing::Not(testing::HasSubstr("Gain")));
}

TEST_F(Audit, AllowsLibmAndWhatIsNamed) {
  const char* source =
      "#include <math.h>\nvoid vendor(void);\nint ticks;\nfloat f(float x) { vendor(); return sinf(x); }";
  EXPECT_THAT(audit({{"a.c", source}}), Ends(1, "--allow vendor"));
  EXPECT_THAT(audit({}, {"--allow", "vendor", "--allow", "ticks"}), Ends(0, "ok: 1 source"));
}

TEST_F(Audit, ReadsCodeAsItsTargetDoes) {
  const std::string path = ops(
      "#include <stdlib.h>\nINGOT_OP(\"Op\") float op(float x) {\n#ifdef __thumb__\nmalloc(1);\n#endif\nreturn x; }");
  ASSERT_THAT(
      ingot({"compile", model(), "--ops", path, "--target", "cortex-m4", "--arena-section", ".arena", "-o", out}),
      succeeds());
  EXPECT_THAT(audit({}), Ends(1, "heap: calls malloc"));
  EXPECT_THAT(audit({}, {"--target", "portable"}), succeeds());
}

TEST_F(Audit, ReadsCudaWithoutAToolkit) {
  const char* header =
      "__global__ void k(float* y) { __shared__ float t[2]; y[threadIdx.x] = t[0]; }\n"
      "inline void start(float* y) { k<<<1, 2>>>(y); }";
  EXPECT_THAT(audit({{"a.cuh", header}, {"a.cu", "#include \"a.cuh\"\nvoid f(float* y) { start(y); }"}}), succeeds());
  EXPECT_THAT(audit({{"b.cu", "void g(void** y) { cudaMalloc(y, 4); }"}}), Ends(1, "b.cu:1: heap: calls cudaMalloc"));
}

TEST_F(Audit, RefusesWhatItCannotRead) {
  EXPECT_THAT(ingot({"audit", out}), Ends(1, "is not a folder"));
  EXPECT_THAT(audit({}), Ends(1, "holds no C, C++ or CUDA source"));
  EXPECT_THAT(audit({{"a.cpp", "int f() { return g(); }"}}), Ends(1, "a.cpp:1:18: error"));
}

}  // namespace
}  // namespace ingot
