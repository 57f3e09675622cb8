// Runs the cases in text/. Each starts with `// CASE: title` and `// PASSES: names`, and has FileCheck lines for what
// those passes print. Where they give a graph, it must also compute what the original does.
#include "ir/text.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/FileCheck/FileCheck.h>
#include <llvm/Support/SourceMgr.h>

#include <filesystem>

#include "ir/contraction.h"
#include "passes/pipeline.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_stream.h"

namespace ingot {
namespace {

bool matches(llvm::StringRef checks, llvm::StringRef output) {
  llvm::SourceMgr sources;
  const auto add = [&](llvm::StringRef text, const char* name) {
    return sources.getMemoryBuffer(sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name), {}))
        ->getBuffer();
  };
  llvm::FileCheckRequest request;
  request.NoCanonicalizeWhiteSpace = true;
  llvm::FileCheck checker(request);
  return !checker.readCheckFile(sources, add(checks, "case")) && checker.checkInput(sources, add(output, "output"));
}

std::vector<std::string> words_after(llvm::StringRef text, llvm::StringRef label) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text.split(label).second.split('\n').first, words);
  return {words.begin(), words.end()};
}

void run_case(llvm::StringRef text) {
  const std::string source = "ingot-ir 1\n// " + text.str();
  PipelineOptions options{target_named("avx512")};
  if (const auto pair = words_after(text, "// IN PLACE:"); !pair.empty()) options.in_place = {{pair[0], pair[1]}};
  if (const auto target = words_after(text, "// TARGET:"); !target.empty()) options.target = target_named(target[0]);
  if (const auto name = words_after(text, "// PRECISION:"); !name.empty())
    options.target.precision = precision_named(name[0]);
  if (const auto bytes = words_after(text, "// MAX RAM:"); !bytes.empty()) options.max_ram = std::stoll(bytes[0]);
  const std::string output = run_passes(parse_graph(source, "case"), words_after(text, "// PASSES:"), options);
  EXPECT_TRUE(matches(source, output)) << output;
  if (!output.starts_with("ingot-ir")) return;
  const Graph before = parse_graph(source, "case"), after = parse_graph(output, "output");
  const auto steps = random_steps(before, 0, 8), got = evaluate_steps(after, steps),
             expected = evaluate_steps(before, steps);
  for (size_t step = 0; step < steps.size(); ++step) EXPECT_EQ(differences(got[step], expected[step]), "");
}

class PassText : public testing::TestWithParam<PassInfo> {};

TEST_P(PassText, FiresWhereItShouldAndNowhereElse) {
  const auto file = llvm::MemoryBuffer::getFile(INGOT_SOURCE_DIR "/tests/passes/text/" + GetParam().name + ".ir");
  ASSERT_TRUE(file) << "every pass needs a file of cases";
  for (const llvm::StringRef text : llvm::drop_begin(llvm::split((*file)->getBuffer(), "// CASE: "))) {
    SCOPED_TRACE(text.split('\n').first.str());
    try {
      run_case(text);
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Passes, PassText, testing::ValuesIn(optional_passes()),
                         [](const auto& pass) { return llvm::join(llvm::split(pass.param.name, '-'), "_"); });

}  // namespace
}  // namespace ingot
