#include "operator/profile/profile_controller.hpp"

#include "operator/profile/profile_source.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::profile {
namespace {

nodes::Status describe_profile(const api::NodeProfile& profile, const nodes::Board& board) {
  const std::string id = nodes::source_id(api::kNodeProfiles, profile.key());
  return dynamic_cast<const ProfileSource&>(*board.find(id)).status(board.progress(id));
}

}  // namespace

ProfileController::ProfileController(runtime::Environment& environment, nodes::NodeController& nodes)
    : nodes_(nodes),
      profiles_(environment.caches.add<api::NodeProfile>("nodeprofiles", {.target = {api::kNodeProfiles}})),
      reporter_(environment, nodes, nodes::Source::Stage::Profile, api::kNodeProfiles, profiles_,
                describe_profile) {}

void ProfileController::start() {
  nodes_.follow(
      api::kNodeProfiles, profiles_,
      [](const api::NodeProfile& profile, const nodes::Source*) {
        return std::make_shared<ProfileSource>(profile);
      },
      [](const api::NodeProfile&) {});
}

}  // namespace lbo::profile
