#include <filesystem>

#include "tests/driver/support.h"

namespace ingot {
namespace {

TEST(Replacement, PutsEverythingBackIfAMoveFails) {
  const TemporaryFolder folder;
  replace_files(folder / "a", {{"kept", "earlier"}, {"stale", "earlier"}});
  {
    Replacement replacement;
    replacement.add(folder / "a", {{"kept", "later"}, {"added", "later"}});
    replacement.remove(folder / "a/stale");
    replacement.add(folder / "b", {{"last", "later"}});
    std::filesystem::remove_all(folder / "b");
    EXPECT_THAT([&] { replacement.commit(); }, refuses("b/last"));
  }
  std::map<std::string, std::string> left;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "a"))
    left[entry.path().filename()] = read_file(entry.path());
  EXPECT_THAT(left, testing::ElementsAre(testing::Pair("kept", "earlier"), testing::Pair("stale", "earlier")));
}

}  // namespace
}  // namespace ingot
