#include <algorithm>
#include <format>
#include <random>
#include <ranges>

#include <gtest/gtest.h>

#include "informer/pager.hpp"
#include "operator/service/directory.hpp"
#include "operator/service/sharing.hpp"
#include "operator/service/verdicts.hpp"

namespace lbo::service {
namespace {

/// The API server's objects, and an operator that can be started again.
class ServiceWorld {
 public:
  ServiceWorld() {
    slices_.add_index(kByService, service_of);
    restart();
  }

  void restart() {
    directory.reset();
    cluster = std::make_unique<addresses::Cluster>(
        addresses::Options{true, {net::Cidr::parse("198.18.0.0/15").value()}}, api::AllowedNamespaces(),
        balancers_, nodes_);
    cluster->index();
    directory = std::make_unique<Directory>(*cluster, services, namespaces_, slices_);
    directory->adopt();
  }

  /// An empty range deletes the load balancer.
  void put_balancer(const std::string& name, std::string_view range) {
    const std::string text =
        std::format(R"({{"metadata":{{"namespace":"web","name":"{}"}},"spec":{{"providers":{{"floating":)"
                    R"({{"services":{{"default":true,"addresses":["{}"]}}}}}}}}}})",
                    name, range);
    const auto balancer =
        std::make_shared<const api::LoadBalancer>(informer::decode_reply<api::LoadBalancer>(text).value());
    for (const auto& change : range.empty() ? balancers_.erase(balancer->key()) : balancers_.put(balancer))
      cluster->note(change);
    directory->read_providers();
  }

  void put(Service service) {
    for (const auto& change : services.put(std::make_shared<const Service>(std::move(service))))
      directory->note(change);
  }

  void erase(const std::string& key) {
    for (const auto& change : services.erase(key)) directory->note(change);
  }

  /// Decides for every Service, and writes those for which `lands` holds. Returns whether any was not as
  /// decided.
  bool pass(const auto& lands) {
    bool changed = false;
    for (const auto& service : directory->in_order()) {
      const Status status = directory->settle(*service).status;
      if (status.is_stored_in(*service)) continue;
      changed = true;
      if (!lands()) continue;
      Service next = *service;
      next.addresses = status.addresses;
      next.assigned = status.assigned ? std::make_shared<const StoredCondition>(*status.assigned) : nullptr;
      next.announced =
          status.announced ? std::make_shared<const StoredCondition>(*status.announced) : nullptr;
      put(std::move(next));
    }
    return changed;
  }

  informer::Indexer<Service> services;
  std::unique_ptr<addresses::Cluster> cluster;
  std::unique_ptr<Directory> directory;

 private:
  informer::Indexer<api::LoadBalancer> balancers_;
  informer::Indexer<api::Node> nodes_;
  informer::Indexer<Namespace> namespaces_;
  informer::Indexer<EndpointSlice> slices_;
};

Service service_named(const std::string& name, Spec spec = {}) {
  Service service;
  service.ns = "web";
  service.name = name;
  spec.families = {false};
  service.spec = std::make_shared<const Spec>(std::move(spec));
  return service;
}

void change_at_random(ServiceWorld& world, std::mt19937& random) {
  constexpr auto kRanges = std::to_array<std::string_view>(
      {"", "198.18.0.1-198.18.0.4", "198.18.0.3-198.18.0.8", "198.18.0.8/30"});
  const std::string name = std::format("s{}", random() % 10);
  const auto dice = random() % 10;
  if (dice == 0) return world.restart();
  if (dice < 3)
    return world.put_balancer(random() % 2 == 0 ? "a" : "b", kRanges.at(random() % kRanges.size()));
  if (world.services.find("web/" + name)) return world.erase("web/" + name);
  Spec spec{.sharing = {.key = random() % 3 == 0 ? "shared" : "",
                        .ports = {{static_cast<std::int64_t>(random() % 3)}}}};
  if (random() % 3 == 0)
    spec.request.addresses = {Ip::parse(std::format("198.18.0.{}", 1 + random() % 10)).value_or(Ip())};
  world.put(service_named(name, std::move(spec)));
}

void expect_one_owner_each(const ServiceWorld& world) {
  std::map<Ip, std::vector<const Service*>> owners;
  for (const auto& service : world.services.all()) {
    for (const Ip& address : service->addresses) {
      for (const Service* const other : owners[address]) {
        EXPECT_EQ(why_not_shared(service->spec->sharing, other->spec->sharing), std::nullopt)
            << address.to_string();
      }
      owners[address].push_back(service.get());
    }
  }
}

TEST(Services, NoAddressChangesOrHasTwoOwnersWhateverHappens) {
  for (unsigned seed = 0; seed < 15 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed + testing::UnitTest::GetInstance()->random_seed() *
                                   static_cast<unsigned>(GTEST_FLAG_GET(shuffle)));
    ServiceWorld world;
    for (int step = 0; step < 60; ++step) {
      change_at_random(world, random);
      const informer::Indexer<Service> before = world.services;
      world.pass([&] { return random() % 3 != 0; });
      for (const auto& service : before.all()) {
        if (service->addresses.empty()) continue;
        EXPECT_EQ(world.services.find(service->key())->addresses, service->addresses) << "step " << step;
      }
      expect_one_owner_each(world);
    }
    int passes = 0;
    while (world.pass([] { return true; })) ASSERT_LT(++passes, 5) << "it never comes to rest";
    world.pass([] { return true; });
    std::set<Ip> announced;
    for (const auto& [balancer, its] : world.cluster->services) {
      for (const Ip& address : std::views::keys(its.announced)) {
        EXPECT_TRUE(announced.insert(address).second)
            << "two load balancers announce " << address.to_string();
      }
    }
  }
}

TEST(Services, PastTheLimitTheRefusalSaysSo) {
  ServiceWorld world;
  world.put_balancer("a", "198.18.0.0/15");
  world.cluster->services["web/a"].addresses = addresses::kMostAddresses - 1;
  world.put(service_named("first"));
  world.put(service_named("second"));
  world.pass([] { return true; });
  EXPECT_EQ(world.services.find("web/first")->addresses.size(), 1);
  EXPECT_EQ(world.services.find("web/second")->assigned->verdict.reason, "TooManyAddresses");
}

TEST(Verdicts, AFaultThatIsUnderWayCountsOnlyOnceItHasLasted) {
  const Ip address = Ip::parse("192.0.2.1").value_or(Ip());
  const auto with = [&](api::Verdict verdict) {
    return Announcements{{address, std::make_shared<const api::Verdict>(std::move(verdict))}};
  };
  const runtime::Clock::TimePoint start;
  Verdicts verdicts;
  EXPECT_EQ(verdicts.update(with({true, "Announced"}), start).size(), 1);
  EXPECT_TRUE(verdicts.update(with(api::Verdict::progressing("electing")), start).empty());
  EXPECT_EQ(verdicts.due(), start + Verdicts::kPatience);
  EXPECT_EQ(verdicts.update(with(api::Verdict::progressing("electing")), start + Verdicts::kPatience).size(),
            1);
  EXPECT_EQ(verdicts.on({address}), api::Verdict::progressing("electing"));
}

}  // namespace
}  // namespace lbo::service
