#include "support/confined_path.h"
#include "support/os/staged_file.h"
#include "tests/support/platform.h"

namespace graphferry::testing {
namespace {

TEST(ConfinedPath, StaysInItsFolder) {
  EXPECT_EQ(confined_path("model", "a/b", "model/graph"), "model/a/b");
  for (const char* name : {"../x", "a/../../x", "/x", "", kIsWindows ? "C:x" : ".."}) {
    EXPECT_THAT(error_of([&] { confined_path("model", name, "model/graph"); }),
                HasSubstr("leads out"))
        << name;
  }
}

TEST(StagedFile, LeavesNothingUnlessCommitted) {
  const Scratch scratch;
  const fs::path path = scratch.write("out", "old");
  StagedFile(path).write("new");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_THAT(scratch.listing(), ElementsAre("out"));

  StagedFile file(path);
  file.write("new");
  file.commit();
  EXPECT_EQ(read_file(path), "new");
}

class Staging : public ::testing::TestWithParam<StagedFile::Naming> {
 protected:
  StagedFile staged(const std::string& name, std::string_view bytes) const {
    StagedFile file(folder_ / name, GetParam());
    file.write(bytes);
    return file;
  }

  void expect_only(const std::string& name, const std::string& bytes) const {
    EXPECT_THAT(folder_.listing(), ElementsAre(name));
    EXPECT_EQ(read_file(folder_ / name), bytes);
  }

  Scratch folder_;
};

TEST_P(Staging, HasNoNameUntilItsCommit) {
  const fs::path path = folder_.write("a", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  StagedFile file = staged("a", "new");
  EXPECT_EQ(file.read_back("b").bytes(), "new");
  Strings names = folder_.listing();
  std::erase_if(names, is_staged_name);
  EXPECT_THAT(names, ElementsAre("a"));
  EXPECT_EQ(read_file(path), "old");
  file.commit();
  expect_only("a", "new");
  if (!kIsWindows) {
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST_P(Staging, WritesThroughALink) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  fs::create_symlink(folder_.write("real", "old"), folder_ / "link");
  staged("link", "new").commit();
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(read_file(folder_ / "real"), "new");
}

TEST_P(Staging, KeepsTheOldGraphIfItsWeightsFail) {
  if (kIsWindows) GTEST_SKIP() << "a folder with a staged file in it can't be removed";
  folder_.write("graph", "old");
  fs::create_directory(folder_ / "gone");
  StagedFile weights = staged("gone/weights", "new");
  fs::remove(folder_ / "gone");
  EXPECT_THAT(error_of([&] { staged("graph", "new").commit_with(weights); }),
              HasSubstr("weights: can't write"));
  expect_only("graph", "old");
}

INSTANTIATE_TEST_SUITE_P(All, Staging,
                         ::testing::Values(StagedFile::Naming::LinkIfPossible,
                                           StagedFile::Naming::Copy));

}  // namespace
}  // namespace graphferry::testing
