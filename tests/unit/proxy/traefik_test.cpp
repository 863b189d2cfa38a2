#include <gmock/gmock.h>

#include "builders.hpp"

namespace lbo::proxy {
namespace {

using builders::in_pod;
using builders::in_workload;
using builders::object_of;
using builders::on_nodes;
using builders::traefik_with;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Needs needs_of(std::string_view members) {
  return render(traefik_with(members), {}).value().needs;
}

boost::json::array arguments_of(const api::LoadBalancer& balancer) {
  return in_pod(balancer, "/spec/containers/0/args").as_array();
}

std::vector<std::string> mount_paths(std::string_view members) {
  std::vector<std::string> paths;
  const boost::json::value mounts = in_pod(traefik_with(members), "/spec/containers/0/volumeMounts");
  for (const auto& mount : mounts.as_array()) paths.emplace_back(mount.at("mountPath").as_string());
  return paths;
}

/// `spec.proxy` members that mount the volume `own` and set one option.
std::string with_volume(std::string_view option, std::string_view source, std::string_view mount) {
  return std::format(R"("config":{{{}}},"template":{{"spec":{{"volumes":[{{"name":"own",{}}}],
      "containers":[{{"name":"traefik","volumeMounts":[{{"name":"own",{}}}]}}]}}}})",
                     option, source, mount);
}

TEST(Drain, EveryContainerWithoutAHookSleepsWithinTheGracePeriod) {
  const struct {
    const char* members;
    boost::json::value sleep, grace;
    const char* wait;
  } cases[] = {
      {"", 30, 60, "30s"},
      {R"("drainFor":"1500ms")", 2, 32, "30s"},
      {R"("drainFor":"0s")", nullptr, 30, "30s"},
      {R"("template":{"spec":{"terminationGracePeriodSeconds":300}})", 30, 300, "270s"},
      {R"("template":{"spec":{"terminationGracePeriodSeconds":10}})", 30, 40, "10s"},
      {R"("config":{"entrypoints.web.transport.lifecycle.gracetimeout":"90"})", 30, 120, "90"},
  };
  for (const auto& one : cases) {
    const auto balancer = traefik_with(one.members);
    EXPECT_EQ(in_pod(balancer, "/spec/containers/0/lifecycle/preStop/sleep/seconds"), one.sleep)
        << one.members;
    EXPECT_EQ(in_pod(balancer, "/spec/terminationGracePeriodSeconds"), one.grace) << one.members;
    const std::string wait = std::format("--entrypoints.web.transport.lifecycle.gracetimeout={}", one.wait);
    EXPECT_THAT(arguments_of(balancer), Contains(wait.c_str()));
  }
}

TEST(Drain, AHookOfTheTemplatesStays) {
  const auto custom = on_nodes(R"({"type":"custom","template":{"spec":{"containers":[
      {"name":"a","image":"a","lifecycle":{"preStop":{"exec":{}}}}, {"name":"b","image":"b"}]}}})");
  EXPECT_EQ(in_pod(custom, "/spec/containers/0/lifecycle"), object_of(R"({"preStop":{"exec":{}}})"));
  EXPECT_EQ(in_pod(custom, "/spec/containers/1/lifecycle/preStop/sleep/seconds"), 30);
}

TEST(Drain, ADeploymentStartsAPodBeforeItStopsOne) {
  const auto scaled = builders::balancer_with(R"({"nodes":{"replicas":8},"proxy":{"type":"traefik"}})");
  EXPECT_EQ(in_workload(scaled, "/strategy/rollingUpdate/maxUnavailable"), 0);
  EXPECT_EQ(in_workload(scaled, "/minReadySeconds"), 5);
}

TEST(Drain, ADaemonSetWaitsOnlyForPodsThatHaveNoProbe) {
  EXPECT_EQ(in_workload(traefik_with(""), "/minReadySeconds"), nullptr);
  const auto custom =
      on_nodes(R"({"type":"custom","template":{"spec":{"containers":[{"name":"a","image":"a"}]}}})");
  EXPECT_EQ(in_workload(custom, "/minReadySeconds"), 5);
}

TEST(CustomProxy, WithNoProbeItsFirstTcpPortIsProbed) {
  const auto probe_of = [](std::string_view first, std::string_view second) {
    const auto custom = on_nodes(std::format(
        R"({{"type":"custom","template":{{"spec":{{"containers":[{{"name":"a","image":"a"{}}},{{"name":"b","image":"b"{}}}]}}}}}})",
        first, second));
    return boost::json::serialize(
        boost::json::array{in_pod(custom, "/spec/containers/0/readinessProbe/tcpSocket"),
                           in_pod(custom, "/spec/containers/1/readinessProbe/tcpSocket")});
  };
  const std::string both =
      R"(,"ports":[{"containerPort":53,"protocol":"UDP"},{"containerPort":81},{"containerPort":80}])";
  EXPECT_EQ(probe_of(both, both), R"([{"port":81},null])");
  EXPECT_EQ(probe_of("", R"(,"ports":[{"containerPort":80,"hostIP":"192.0.2.1"}])"),
            R"([null,{"port":80,"host":"192.0.2.1"}])");
  EXPECT_EQ(probe_of(both, R"(,"readinessProbe":{"exec":{}})"), "[null,null]");
  EXPECT_EQ(probe_of(both + R"(,"readinessProbe":null)", ""), "[null,null]");
  EXPECT_EQ(probe_of("", ""), "[null,null]");
}

TEST(Canary, IsProbedUnlessAnOptionCouldKeepItFromAnswering) {
  for (const char* option : {R"("entrypoints.web.http.redirections.entrypoint.to":"websecure")",
                             R"("providers.kubernetesingress.namespaces":"a, web")", R"("ping":"true")",
                             R"("entrypoints.web.http.tls":"false")"}) {
    EXPECT_TRUE(needs_of(std::format(R"("config":{{{}}})", option)).probes_canary) << option;
  }
  const std::pair<const char*, const char*> against[] = {{"providers.kubernetesingress.namespaces", "a,b"},
                                                         {"providers.kubernetesingress.labelselector", "a"},
                                                         {"providers.kubernetesingress.ingressclass", "a"},
                                                         {"providers.kubernetesingress", "false"},
                                                         {"entrypoints.web.http.middlewares", "login@file"},
                                                         {"entrypoints.web.http.tls", "true"},
                                                         {"core.defaultrulesyntax", "v2"},
                                                         {"ping", "false"},
                                                         {"configfile", "/traefik.yaml"}};
  for (const auto& [key, value] : against) {
    const Needs needs = needs_of(std::format(R"("config":{{"{}":"{}"}})", key, value));
    EXPECT_FALSE(needs.probes_canary) << key;
    EXPECT_THAT(needs.notes, Contains(HasSubstr(key)));
  }
}

TEST(Canary, ItsObjectsStayWhenTheProbeStopsUsingIt) {
  auto with = render(traefik_with(""), {})->objects;
  auto without = render(traefik_with(R"("config":{"ping":"false"})"), {})->objects;
  ASSERT_EQ(with.size(), without.size());
  for (std::size_t i = 1; i + 1 < with.size(); ++i) EXPECT_EQ(with[i].body, without[i].body);
  ASSERT_TRUE(with.back().fallback);
  EXPECT_THAT(boost::json::serialize(with.back().fallback->body), ::testing::Not(HasSubstr("httpGet")));
}

TEST(Traefik, ProbesDialTheAddressThatWebBinds) {
  const auto balancer = traefik_with(R"("config":{"entrypoints.web.address":"127.0.0.2:81"})");
  EXPECT_EQ(in_pod(balancer, "/spec/containers/0/livenessProbe/tcpSocket"),
            object_of(R"({"port":81,"host":"127.0.0.2"})"));
  EXPECT_EQ(in_pod(balancer, "/spec/containers/0/readinessProbe/httpGet/host"), "127.0.0.2");
}

TEST(Traefik, WhatItWritesGetsAFolder) {
  EXPECT_THAT(mount_paths(R"("config":{"accessLog.filePath":"/var/log/a.log"})"), Contains("/var/log"));
  EXPECT_THAT(mount_paths(R"("config":{"experimental.plugins.a.version":"1"})"),
              Contains("/plugins-storage"));
  EXPECT_EQ(mount_paths(R"("config":{"log.filepath":"/dev/stderr"})"), mount_paths(""));

  const char* const acme = R"("config":{"certificatesResolvers.LE.acme.email":"a@example.com"})";
  EXPECT_THAT(mount_paths(acme), Contains("/data"));
  EXPECT_THAT(arguments_of(traefik_with(acme)),
              Contains("--certificatesResolvers.LE.acme.storage=/data/acme.json"));
  EXPECT_THAT(needs_of(acme).notes, Contains(HasSubstr("certificates again")));

  const std::string kept = with_volume(R"("certificatesresolvers.le.acme.storage":"/acme/a/acme.json")",
                                       R"("persistentVolumeClaim":{})", R"("mountPath":"/acme")");
  EXPECT_THAT(mount_paths(kept), ::testing::Not(Contains("/acme/a")));
  EXPECT_THAT(needs_of(kept).notes, IsEmpty());
}

TEST(Traefik, WhatThePodCannotProvideIsNamed) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("config":{"log.filepath":"/etc/a.log"})", "log.filepath is in a read-only folder"},
      {with_volume(R"("log.filepath":"/a/b")", R"("configMap":{})", R"("mountPath":"/a")"), "volume own"},
      {R"("config":{"providers.docker":"true"})", "/var/run/docker.sock"},
      {R"("config":{"providers.file.directory":"/routes"})", "nothing is mounted"},
      {R"("config":{"metrics.prometheus.entrypoint":"stats"})", "set entrypoints.stats.address"},
      {R"("config":{"entrypoints.a.address":":80"})", "a and web both listen on 80/TCP"},
      {R"("template":{"spec":{"automountServiceAccountToken":false}})", "token"},
      {R"("config":{"entrypoints.web.address":"192.0.2.1:80"},"template":{"spec":{"hostNetwork":false}})",
       "not on the host network"},
  };
  for (const auto& [members, message] : cases)
    EXPECT_THAT(needs_of(members).unmet, Contains(HasSubstr(message)));
  EXPECT_THAT(needs_of(R"("image":"mine","config":{"providers.file.directory":"/routes"})").unmet, IsEmpty());
}

TEST(Traefik, EachProviderNeedsItsRightsInItsNamespaces) {
  EXPECT_THAT(needs_of("").other_permissions, IsEmpty());
  EXPECT_THAT(needs_of(R"("config":{"providers.kubernetesingress.namespaces":"a,b"})").ingress_permissions,
              Contains(Permission{"networking.k8s.io", "ingresses", "b"}));
  EXPECT_THAT(needs_of(R"("gatewayAPI":true)").other_permissions,
              Contains(Permission{"gateway.networking.k8s.io", "httproutes", ""}));
  EXPECT_THAT(needs_of(R"("config":{"providers.kubernetesCRD":"true"})").other_permissions,
              Contains(Permission{"traefik.io", "middlewares", ""}));
}

TEST(Traefik, AProviderThatIsTurnedOnServesOnlyThisLoadBalancer) {
  const std::pair<const char*, const char*> cases[] = {
      {"kubernetescrd", "ingressclass=web.public"},
      {"kubernetescrd", "allowemptyservices=true"},
      {"kubernetesgateway", "labelselector=loadbalance.caicloud.io/created-by=web.public"},
      {"kubernetesingressnginx", "controllerclass=loadbalance.caicloud.io/web.public"},
      {"kubernetesingressnginx", "ingressclass=loadbalance.caicloud.io/web.public"},
      {"knative", "labelselector=loadbalance.caicloud.io/class=web.public"},
      {"docker", "exposedbydefault=false"},
      {"consulcatalog", "exposedbydefault=false"}};
  for (const auto& [provider, option] : cases) {
    const auto with = [&](std::string_view state) {
      return arguments_of(traefik_with(std::format(R"("config":{{"providers.{}":"{}"}})", provider, state)));
    };
    const std::string argument = std::format("--providers.{}.{}", provider, option);
    EXPECT_THAT(with("true"), Contains(argument.c_str()));
    EXPECT_THAT(with("false"), ::testing::Not(Contains(argument.c_str())));
  }
  EXPECT_THAT(arguments_of(traefik_with(R"("config":{"providers.kubernetesCRD.ingressClass":""})")),
              Contains("--providers.kubernetesCRD.ingressClass="));
}

TEST(Traefik, RequestsMayLastAndKeptConnectionsEndWithinTheDrain) {
  EXPECT_THAT(
      arguments_of(traefik_with("")),
      ::testing::IsSupersetOf({"--entrypoints.web.transport.respondingtimeouts.readtimeout=900s",
                               "--entrypoints.websecure.transport.respondingtimeouts.readtimeout=900s",
                               "--entrypoints.websecure.transport.keepalivemaxtime=10s"}));
  EXPECT_THAT(boost::json::serialize(arguments_of(traefik_with(R"("drainFor":"0s")"))),
              ::testing::Not(HasSubstr("keepalivemaxtime")));
}

TEST(Traefik, WatchesFilesOnlyIfTheyCanChangeUnderIt) {
  const char* const unwatched = "--providers.file.watch=false";
  EXPECT_THAT(arguments_of(traefik_with("")), Contains(unwatched));
  for (const std::string& members :
       {std::string(R"("defaultCertificate":{"secretName":"a"})"),
        with_volume(R"("providers.file.directory":"/a")", R"("configMap":{})", R"("mountPath":"/a")")}) {
    EXPECT_THAT(arguments_of(traefik_with(members)), ::testing::Not(Contains(unwatched)));
  }
}

TEST(DefaultCertificate, JoinsTheUsersFolderOrSaysWhyNot) {
  const std::string certificate = R"("defaultCertificate":{"secretName":"wildcard"},)";
  const char* const folder = R"("providers.file.directory":"/a")";
  const auto joined =
      traefik_with(certificate + with_volume(folder, R"("secret":{"secretName":"s","defaultMode":288})",
                                             R"("mountPath":"/a")"));
  EXPECT_EQ(in_pod(joined, "/spec/volumes/1/projected/defaultMode"), 288);
  EXPECT_EQ(in_pod(joined, "/spec/volumes/1/projected/sources/0"), object_of(R"({"secret":{"name":"s"}})"));
  EXPECT_EQ(in_pod(joined, "/spec/volumes/1/projected/sources/1/secret/name"), "wildcard");

  const auto on_host =
      traefik_with(certificate + with_volume(folder, R"("hostPath":{})", R"("mountPath":"/a")"));
  EXPECT_THAT(render(on_host, {}).error_or(""), HasSubstr("spec.proxy.defaultCertificate: cannot be added"));
  EXPECT_THAT(traefik_with(R"("defaultCertificate":{"secretName":"A}"})").invalid.value_or(""),
              HasSubstr("defaultCertificate.secretName"));
  for (const char* member : {R"("defaultClass":true)", R"("defaultCertificate":{"secretName":"a"})"}) {
    EXPECT_THAT(on_nodes(std::format(R"({{"type":"nginx",{}}})", member)).invalid.value_or(""),
                HasSubstr("only for type traefik"));
  }
}

TEST(Ports, JoinTheUsersFileProviderOrSayWhyNot) {
  const std::string ports = R"("ports":[{"name":"db","port":5432,"service":{"name":"db","port":1}}],)";
  const char* const file = R"("providers.file.filename":"/a/b.yaml")";
  const auto joined =
      traefik_with(ports + with_volume(file, R"("configMap":{"name":"c","items":[{"key":"k","path":"p"}]})",
                                       R"("mountPath":"/a/b.yaml","subPath":"p")"));
  EXPECT_EQ(in_pod(joined, "/spec/volumes/1/configMap"),
            object_of(R"({"name":"c","items":[{"key":"k","path":"b.yaml"}]})"));

  const std::string on_host = with_volume(file, R"("hostPath":{})", R"("mountPath":"/a")");
  EXPECT_THAT(render(traefik_with(ports + on_host), {}).error_or(""), HasSubstr("providers.file.directory"));
  EXPECT_FALSE(needs_of(on_host).probes_canary);
}

TEST(Ports, AWrongOneIsRefusedByField) {
  const std::pair<const char*, const char*> cases[] = {
      {R"("ports":[{"name":"web","port":1,"service":{"name":"a","port":1}}])", "ports[0].name"},
      {R"("ports":[{"name":"a}}","port":1,"service":{"name":"a","port":1}}])", "ports[0].name"},
      {R"("ports":[{"name":"a","port":443,"service":{"name":"a","port":1}}])", "taken by httpsPort"},
      {R"("ports":[{"name":"a","port":1,"service":{"name":"a.b","port":1}}])", "service.name"},
      {R"("ports":[{"name":"a","port":1,"service":{"name":"a"}}])", "service.port: is missing"},
      {R"("metricsPort":80)", "metricsPort: 80/TCP is taken by httpPort"},
      {R"("drainFor":"soon")", "drainFor"},
  };
  for (const auto& [members, message] : cases) {
    EXPECT_THAT(traefik_with(members).invalid.value_or(""), HasSubstr(message));
  }
  EXPECT_THAT(on_nodes(R"({"type":"nginx","gatewayAPI":true})").invalid.value_or(""),
              HasSubstr("only for type traefik"));
}

}  // namespace
}  // namespace lbo::proxy
