#include <set>

#include "frontends/paddle/paddle.h"
#include "frontends/paddle/translator.h"
#include "tests/support/recordings.h"

namespace graphferry::testing {
namespace {

TEST(PaddleTable, EveryRowHasARecordedCase) {
  const mappings::ImportTable& table = frontends::paddle::table();
  std::set<const mappings::ImportRow*> covered;
  for (const auto& [name, recording] : recordings("paddle")) {
    const Scratch scratch;
    for (const auto& [op, count] : inspect(recording.stage(scratch)).operators) {
      const mappings::ImportRow* row = recording.is_json() ? table.find_pir(op) : table.find(op);
      covered.insert(row != nullptr ? row : table.find_pir(op.substr(0, op.size() - 1)));
    }
  }
  for (const mappings::ImportRow& row : table.rows()) {
    EXPECT_TRUE(!row.refusal.empty() || covered.contains(&row))
        << row.location << " " << join(concatenated(row.names, row.pir.names));
  }
}

TEST(PaddleTable, RowsAndLoweringsNameEachOther) {
  std::set<std::string> named;
  for (const mappings::ImportRow& row : frontends::paddle::table().rows())
    named.insert(row.lowering);
  named.erase("");
  EXPECT_THAT(frontends::paddle::lowerings().names(), ::testing::UnorderedElementsAreArray(named));
}

}  // namespace
}  // namespace graphferry::testing
