#include "bench/tuning/space.hpp"

#include <gmock/gmock.h>

namespace kernlap::bench::tuning {
namespace {

using testing::ElementsAre;

std::vector<Setting> settings_of(const std::vector<std::string>& texts) {
  std::vector<Setting> settings;
  settings.reserve(texts.size());
  for (const std::string& text : texts) {
    settings.push_back({text, "test"});
  }
  return settings;
}

/// The values of each point's axes, with spaces between them.
std::vector<std::string> spelled(const Space& space, const std::vector<Point>& points) {
  std::vector<std::string> lines;
  for (const Point& point : points) {
    std::string& line = lines.emplace_back();
    for (const auto& [axis, value] : space.axes(point)) {
      line.append(line.empty() ? "" : " ").append(value);
    }
  }
  return lines;
}

TEST(Space, AxesAndSizesFollowTheParametersBeforeThem) {
  const Space space({.problems = settings_of({"n=100,1K"}),
                     .defines = settings_of({"TILE=4..8:4", "WPT=1..TILE:x4", "REST={TILE/WPT}"}),
                     .global = settings_of({"ceil(n / TILE) * REST"}),
                     .local = settings_of({"REST"}),
                     .restrictions = settings_of({"local > 1"})},
                    {});
  ASSERT_EQ(space.problems().size(), 2);
  EXPECT_THAT(spelled(space, space.walk(space.problems()[0]).value()),
              ElementsAre("100 4 1 4 100 4", "100 8 1 8 104 8", "100 8 4 2 26 2"));
}

TEST(Space, ADefineStaysTheTextThatWasTyped) {
  const Space space({.defines = settings_of({"V=1K,f(1,2),unsigned int,1K", "ON"}),
                     .global = settings_of({"2^4"})},
                    {});
  EXPECT_THAT(spelled(space, space.walk(space.problems()[0]).value()),
              ElementsAre("1K 1 2^4 auto", "f(1,2) 1 2^4 auto", "unsigned int 1 2^4 auto"));
}

TEST(Space, NeighboursAndDrawnVariantsKeepToTheRestrictions) {
  const Space space({.defines = settings_of({"A=1..9", "B=1..9"}),
                     .global = settings_of({"1"}),
                     .restrictions = settings_of({"A + B <= 6"})},
                    {});
  const Point problem = space.problems()[0];
  const Point middle = space.find(problem, Excerpt({"A=2,B=4", ""}).items()).front();
  EXPECT_THAT(spelled(space, space.neighbours(middle)),
              ElementsAre("1 4 1 auto", "2 3 1 auto", "2 2 1 auto"));
  std::mt19937_64 random(1);
  EXPECT_EQ(space.draw(problem, 100, random), space.walk(problem));
}

}  // namespace
}  // namespace kernlap::bench::tuning
