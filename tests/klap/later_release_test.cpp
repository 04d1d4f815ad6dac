// Files as a later release might write them.
#include <gtest/gtest.h>

#include "klap/progress_codec.hpp"
#include "klap/trace_bytes.hpp"

namespace kernlap::klap {
namespace {

const model::Batch one_launch{
    .sites = {{.name = 1}},
    .commands = {{.status = model::Status::timed, .start_ns = 10, .end_ns = 30}}};

/// The message of the one warning, which must be that about unknown content.
std::string omissions_of(const Read& read) {
  const std::vector<model::Notice> notices = read.reader.notices();
  EXPECT_EQ(notices.size(), 1);
  EXPECT_EQ(notices.at(0).code, "unknown_content");
  return notices.at(0).message;
}

TEST(LaterRelease, AHigherVersionIsReadWithAWarning) {
  const std::string header = file_header(3);
  const Read read(header + Written({one_launch}).bytes.substr(header.size()));
  EXPECT_EQ(read.batches, std::vector{one_launch});
  EXPECT_TRUE(read.complete);
  ASSERT_EQ(read.reader.notices().size(), 1);
  EXPECT_EQ(read.reader.notices()[0].code, "newer_format");
}

TEST(LaterRelease, UnknownColumnsFieldsAndChunksAreSkippedAndNamed) {
  ColumnWriter column;
  column.put_constant_column(209, 77);
  ColumnWriter field;
  field.put_number(40, 1);
  const std::string unknown_field(field.bytes());
  const std::string batch(BatchCodec().encode(one_launch).bytes());

  std::string bytes = file_header();
  ChunkEncoder chunks;
  chunks.append(bytes, ChunkType::catalog,
                unknown_field + CatalogEncoder().encode_changes(small_catalog()));
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is what is tested
  chunks.append(bytes, static_cast<ChunkType>(99), "anything");
  chunks.append(bytes, ChunkType::batch, std::string(column.bytes()) + batch);
  chunks.append(bytes, ChunkType::progress, unknown_field + encode_progress({.ended = true}));

  const Read read(bytes);
  EXPECT_EQ(read.batches, std::vector{one_launch});
  EXPECT_TRUE(read.complete);
  EXPECT_NE(
      omissions_of(read).find(
          "chunks of type 99, field 209 of Batch, field 40 of Catalog, field 40 of Progress."),
      std::string::npos);
}

TEST(LaterRelease, EventsOfUnknownKindsAreLeftOutAndTheOthersKeepTheirSites) {
  model::Batch batch = one_launch;
  // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is what is tested
  batch.sites.insert(batch.sites.begin(), {.kind = static_cast<model::Kind>(50)});
  batch.dependencies.push_back({.kind = static_cast<model::DependencyKind>(60)});
  // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
  batch.commands[0].site = 1;
  batch.commands.push_back({.site = 0});
  batch.spans.push_back({.site = 0, .end_ns = 5});
  const Read read(Written({batch}).bytes);
  EXPECT_EQ(read.batches, std::vector{one_launch});
  EXPECT_NE(omissions_of(read).find("dependencies of kind 60, events of kind 50."),
            std::string::npos);
}

TEST(LaterRelease, WorkOfABackEndThatIsNotDescribedIsKept) {
  model::Batch batch = one_launch;
  batch.sites[0].backend = 9;
  const Read read(Written({batch}).bytes);
  EXPECT_EQ(read.batches, std::vector{one_launch});
  EXPECT_NE(omissions_of(read).find("the name of back end 9."), std::string::npos);
}

}  // namespace
}  // namespace kernlap::klap
