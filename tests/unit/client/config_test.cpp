#include "informer/kube/config.hpp"

#include "tests/unit/client/fixtures.hpp"

namespace informer::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string kubeconfig_text(const std::string& cluster, const std::string& user) {
  return "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u, namespace: ns}}]\n"
         "clusters: [{name: k, cluster: {" +
         cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
}

class LoadConfig : public testing::Test {
 protected:
  std::expected<kube::Config, std::string> load() { return kube::load_config(flags, environment); }
  std::expected<kube::Config, std::string> load(const std::string& cluster, const std::string& user) {
    flags.kubeconfig = folder.write("dir/config", kubeconfig_text(cluster, user));
    return load();
  }
  void enter_pod() {
    environment.service_host = "2001:db8::1";
    environment.service_port = "443";
    folder.write("account/token", "pod-token\n");
    folder.write("account/ca.crt", "pod-ca");
    folder.write("account/namespace", "pod-ns\n");
  }

  TemporaryFolder folder;
  kube::ConfigFlags flags;
  kube::ConfigEnvironment environment{.home = folder.path,
                                      .service_account_directory = folder.path / "account"};
  const std::string server = "server: 'https://a.test'";
};

TEST_F(LoadConfig, PrefersTheFlagThenTheVariableThenThePodThenHome) {
  EXPECT_THAT(load().error(), HasSubstr("pass --kubeconfig"));
  folder.write(".kube/config", kubeconfig_text("server: home.test", ""));
  EXPECT_EQ(load().value().endpoint.url, "https://home.test");
  enter_pod();
  EXPECT_EQ(load().value().endpoint.url, "https://[2001:db8::1]:443");
  environment.kubeconfig_list = folder.write("listed", kubeconfig_text("server: listed.test", ""));
  EXPECT_EQ(load().value().endpoint.url, "https://listed.test");
  EXPECT_EQ(load(server, "").value().endpoint.url, "https://a.test");
}

TEST_F(LoadConfig, APodUsesItsServiceAccount) {
  enter_pod();
  const kube::Config config = load().value();
  EXPECT_EQ(config.token, "pod-token");
  EXPECT_EQ(config.token_file, folder.path / "account/token");
  EXPECT_EQ(config.endpoint.tls.ca_pem, "pod-ca");
  EXPECT_EQ(config.default_namespace, "pod-ns");
  std::filesystem::remove(config.token_file);
  EXPECT_THAT(load().error(), HasSubstr("the pod's service account"));
}

TEST_F(LoadConfig, MissingListedFilesNeverLeadToAnotherCluster) {
  folder.write(".kube/config", kubeconfig_text(server, ""));
  environment.kubeconfig_list = folder.path / "typo";
  EXPECT_THAT(load().error(), HasSubstr("no such file"));
}

TEST_F(LoadConfig, TheFirstFileToDefineANameWinsWhole) {
  folder.write("one/token", "first");
  environment.kubeconfig_list =
      (folder.path / "missing").string() +
      "::" + folder.write("one/config", "users: [{name: u, user: {tokenFile: token}}]") + ":" +
      folder.write("two/config", kubeconfig_text(server, "token: second, as: other")) + ":" +
      folder.write("three", "current-context: other");
  const kube::Config config = load().value();
  EXPECT_EQ(config.token, "first");
  EXPECT_TRUE(config.impersonation.empty());
  EXPECT_EQ(config.default_namespace, "ns");
}

TEST_F(LoadConfig, MasterWorksAloneOrReplacesTheServer) {
  flags.master = "https://b.test";
  EXPECT_EQ(load().value().endpoint.url, "https://b.test");
  const kube::Config config = load(server, "token: t").value();
  EXPECT_EQ(config.endpoint.url + " " + config.token, "https://b.test t");
}

TEST_F(LoadConfig, CredentialsAreNotUsedOverPlainHttp) {
  EXPECT_EQ(load("server: 'http://a.test'", "token: t").value().token, "");
}

TEST_F(LoadConfig, ATokenFileBeatsATokenWhichBeatsAPlugin) {
  folder.write("dir/t", "from-file");
  EXPECT_EQ(load(server, "token: inline, tokenFile: t").value().token, "from-file");
  const std::string exec =
      "exec: {command: bin/p, apiVersion: client.authentication.k8s.io/v1beta1, env: null}";
  EXPECT_FALSE(load(server, "token: t, " + exec).value().exec);
  EXPECT_EQ(load(server, exec).value().exec.value().command, folder.path / "dir/bin/p");
}

TEST_F(LoadConfig, ProxyUrlOverridesTheEnvironment) {
  environment.proxies = {.https_proxy = "env.test", .no_proxy = "a.test"};
  EXPECT_EQ(load("server: b.test", "").value().endpoint.proxy_url, "http://env.test");
  EXPECT_EQ(load(server + ", proxy-url: 'http://own.test'", "").value().endpoint.proxy_url,
            "http://own.test");
}

TEST_F(LoadConfig, ABadEntryMattersOnlyWhenItIsUsed) {
  flags.kubeconfig = folder.write("config", R"(
    contexts: [{name: good, context: {cluster: k}}, {name: bad, context: {cluster: k, user: u}}]
    clusters: [{name: k, cluster: {server: a.test}}]
    users: [{name: u, user: {auth-provider: {name: gcp}}}])");
  EXPECT_THAT(load().error(), HasSubstr("pass --context"));
  flags.context = "good";
  EXPECT_TRUE(load());
  flags.context = "bad";
  EXPECT_THAT(load().error(), HasSubstr("user \"u\": auth-provider is not supported"));
  flags.context = "typo";
  EXPECT_THAT(load().error(), HasSubstr("no context \"typo\"; it has bad, good"));
}

TEST_F(LoadConfig, AnErrorNamesTheFileAndTheFieldButNoCredential) {
  struct Case {
    std::string cluster;
    std::string user;
    std::string named;
  };
  const std::string exec = "exec: {command: p, apiVersion: client.authentication.k8s.io/v1, ";
  const std::string extension = ", extensions: [{name: client.authentication.k8s.io/exec}]";
  for (const auto& [cluster, user, named] : std::vector<Case>{
           {"", "", "server: not a URL"},
           {"server: 'https://me:secret@a.test'", "", "password in the URL"},
           {server + ", proxy-url: 'socks5://me:secret@p.test'", "", "proxy-url: the scheme socks5"},
           {server + ", certificate-authority: gone", "", "certificate-authority: cannot read"},
           {server + ", certificate-authority: .", "", "Is a directory"},
           {server + ", certificate-authority: a, certificate-authority-data: YQ==", "", "both set"},
           {server + ", certificate-authority: a, insecure-skip-tls-verify: true", "",
            "insecure-skip-tls-verify"},
           {server + ", insecure-skip-tls-verify: maybe", "", "true or false"},
           {server, "username: me, password: secret", "basic authentication"},
           {server, "client-key-data: secret!", "client-key-data is not base64"},
           {server, "client-key: k", "go together"},
           {server, "token: [secret]", "token must be a string"},
           {server, R"(token: "secret\nx")", "control character"},
           {server, "token: *secret", "not valid YAML at line 4"},
           {server, "<<: {token: secret}", "merge key"},
           {server, "tokenFile: gone", "tokenFile: cannot read"},
           {server, "as-groups: [g]", "as is missing"},
           {server, "as: a, as-user-extra: {k: [v]}", "as-user-extra"},
           {server, exec + "interactiveMode: Always}", "exec.interactiveMode"},
           {server, exec + "args: secret}", "exec.args must be a list"},
           {server + extension, exec + "interactiveMode: Never, provideClusterInfo: true}", "extension"},
           {server, "exec: {command: p, apiVersion: v1alpha1}", "exec.apiVersion"}}) {
    const std::string problem = load(cluster, user).error_or("accepted");
    EXPECT_THAT(problem, AllOf(HasSubstr(flags.kubeconfig), HasSubstr(named), Not(HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace informer::test
