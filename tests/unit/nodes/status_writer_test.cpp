#include "operator/nodes/status_writer.hpp"

#include "operator/api/node_profile.hpp"
#include "tests/unit/runtime/stage.hpp"

namespace lbo::nodes {
namespace {

using namespace std::chrono_literals;

class StatusTiming : public runtime::Stage {
 protected:
  StatusTiming() { clock.advance(1h); }

  StatusWriter statuses{environment, api::kNodeProfiles,
                        caches.add<api::NodeProfile>("nodeprofiles", {.target = {api::kNodeProfiles}})};
};

TEST_F(StatusTiming, BurstOfChangesWaitsForTheInterval) {
  EXPECT_EQ(statuses.wait_before_write("a", false), std::nullopt);
  advance(20ms);
  EXPECT_EQ(statuses.wait_before_write("a", false), 30ms);
  EXPECT_EQ(statuses.wait_before_write("b", false), std::nullopt);
  advance(30ms);
  EXPECT_EQ(statuses.wait_before_write("a", false), std::nullopt);
}

TEST_F(StatusTiming, CostlyStatusWaitsForItsOwnInterval) {
  EXPECT_EQ(statuses.wait_before_write("a", false, 1s), std::nullopt);
  advance(20ms);
  EXPECT_EQ(statuses.wait_before_write("a", false, 1s), 980ms);
  EXPECT_EQ(statuses.wait_before_write("a", false, 1ms), 30ms);
  advance(980ms);
  EXPECT_EQ(statuses.wait_before_write("a", false, 1s), std::nullopt);
}

TEST_F(StatusTiming, StatusWaitsForItsPatchesButNotForEver) {
  EXPECT_EQ(statuses.wait_before_write("a", true), 2s);
  advance(1500ms);
  EXPECT_EQ(statuses.wait_before_write("a", true), 500ms);
  advance(500ms);
  EXPECT_EQ(statuses.wait_before_write("a", true), std::nullopt);
  advance(1s);
  EXPECT_EQ(statuses.wait_before_write("a", true), 2s);
  EXPECT_EQ(statuses.wait_before_write("a", false), std::nullopt);
}

}  // namespace
}  // namespace lbo::nodes
