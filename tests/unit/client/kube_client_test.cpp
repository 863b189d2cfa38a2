#include "informer/kube/client.hpp"
#include "informer/kube/credentials.hpp"
#include "tests/unit/client/fixtures.hpp"

namespace informer::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const kube::Target kNode{{"v1", "nodes", "Node", false}, "", "n1"};

class KubeClient : public ScriptedServerTest {
 protected:
  kube::Client& client() {
    config.endpoint.url = url();
    if (!client_) client_ = kube::Client::create(loop.executor(), config, options).value();
    return *client_;
  }
  kube::Result<std::string> get(kube::CallOptions call = {}) { return loop.run(client().get(kNode, call)); }
  kube::Result<std::string> patch(kube::CallOptions call = {}) {
    return loop.run(client().merge_patch(kNode, "{}", call));
  }

  /// In `code`, `credential FIELDS` prints an ExecCredential, and `$RUN` counts from 1.
  void use_plugin(const std::string& code) {
    const std::string prelude = R"(echo >> "$0"; RUN=$(wc -l < "$0")
      credential() { echo "{\"apiVersion\":\"v\",\"kind\":\"ExecCredential\",\"status\":{$1}}"; }
    )";
    config.exec = {.api_version = "v", .command = "sh", .args = {"-c", prelude + code, folder.path / "runs"}};
  }

  TemporaryFolder folder;
  kube::Config config;
  kube::ClientOptions options;

 private:
  std::unique_ptr<kube::Client> client_;
};

TEST_F(KubeClient, RetriesWhenTheServerSaysWhenAndCountsEachAttempt) {
  std::vector<int> statuses;
  options.on_request = [&](std::string_view, int status, kube::Duration) { statuses.push_back(status); };
  script = {reply(429, "", "Retry-After: 0\r\n"), reply(503, "", "Retry-After: 0\r\n"), reply(200, "{}"),
            reply(500)};
  EXPECT_EQ(patch().value(), "{}");
  EXPECT_EQ(patch().error().code, 500);
  EXPECT_THAT(statuses, ElementsAre(429, 503, 200, 500));
}

TEST_F(KubeClient, RetriesAtMostTenTimesAndNeverPastTheDeadline) {
  script.assign(11, reply(429, "", "Retry-After: 0\r\n"));
  script.push_back(reply(429, "", "Retry-After: 60\r\n"));
  EXPECT_EQ(get().error().code, 429);
  EXPECT_EQ(requests.size(), 11);
  EXPECT_EQ(get().error().code, 429);
  EXPECT_EQ(requests.size(), 12);
}

TEST_F(KubeClient, ReadsARotatedTokenAfterA401AndKeepsTheLastGoodOne) {
  config.token_file = folder.write("token", "old\n");
  script = {reply(200), reply(401), reply(200), reply(401), reply(200)};
  ASSERT_TRUE(get());
  folder.write("token", "new\n");
  ASSERT_TRUE(get());
  folder.write("token", "");
  EXPECT_EQ(get().error().code, 401);
  EXPECT_THAT(requests, ElementsAre(HasSubstr("Bearer old\r"), HasSubstr("Bearer old\r"),
                                    HasSubstr("Bearer new\r"), HasSubstr("Bearer new\r")));
}

TEST_F(KubeClient, AServerSideDryRunIsSentAndSaysSo) {
  script = {reply(200), reply(200)};
  ASSERT_TRUE(patch({.server_dry_run = true}));
  ASSERT_TRUE(patch());
  EXPECT_THAT(requests, ElementsAre(HasSubstr("&dryRun=All "), Not(HasSubstr("dryRun"))));
}

TEST_F(KubeClient, ADryRunSendsReadsOnly) {
  std::string logged;
  options.dry_run = true;
  options.on_dry_run = [&](std::string_view method, const kube::Target&, std::string_view) {
    logged = method;
  };
  script = {reply(200), reply(200)};
  EXPECT_TRUE(patch({.unfenced = true}).error().dry_run());
  EXPECT_EQ(logged, "PATCH");
  EXPECT_TRUE(get());
  EXPECT_EQ(requests.size(), 1);
}

TEST_F(KubeClient, TheFenceStopsARetryButNotReadsOrTheLease) {
  options.may_write = [&] { return requests.empty(); };
  script = {reply(429, "", "Retry-After: 0\r\n"), reply(200), reply(200)};
  EXPECT_EQ(patch().error().kind, kube::Error::Kind::Fenced);
  EXPECT_TRUE(get());
  EXPECT_TRUE(patch({.unfenced = true}));
}

TEST_F(KubeClient, TheRateLimitSparesTheLease) {
  options.qps = 0.001;
  script = {reply(200), reply(200)};
  EXPECT_TRUE(get());
  EXPECT_THAT(get().error().message, HasSubstr("rate limit"));
  EXPECT_TRUE(get({.unfenced = true}));
}

TEST_F(KubeClient, ReportsEachWarningOnce) {
  std::vector<std::string> warnings;
  options.on_warning = [&](std::string_view text) { warnings.emplace_back(text); };
  script.assign(2,
                reply(200, "", "Warning: 299 - \"unknown field \\\"x\\\"\"\r\nWarning: 110 - \"stale\"\r\n"));
  ASSERT_TRUE(get() && get());
  EXPECT_THAT(warnings, ElementsAre("unknown field \"x\""));
}

TEST_F(KubeClient, ADeleteCarriesItsPreconditions) {
  script = {reply(200)};
  ASSERT_TRUE(loop.run(client().remove(kNode, {.uid = "u"})));
  EXPECT_THAT(requests[0],
              testing::EndsWith(R"({"propagationPolicy":"Background","preconditions":{"uid":"u"}})"));
}

http::Task<void> get_and_discard(kube::Client& client) {
  std::ignore = co_await client.get(kNode);
}

TEST_F(KubeClient, CallersShareOneRunOfThePluginUntilA401) {
  use_plugin(R"(credential "\"token\":\"$PREFIX$RUN\"")");
  config.exec->env = {{"PREFIX", "t"}};
  script = {reply(200), reply(200)};
  tasks.spawn(get_and_discard(client()));
  ASSERT_TRUE(get());
  EXPECT_THAT(requests, testing::Each(HasSubstr("Bearer t1\r")));
  script.insert(script.end(), {reply(401), reply(401), reply(200)});
  EXPECT_EQ(get().error().code, 401);
  EXPECT_THAT(requests.back(), HasSubstr("Bearer t2\r"));
}

TEST_F(KubeClient, AFailedPluginIsQuotedFromStandardErrorOnly) {
  use_plugin("echo secret; echo 'log in first' >&2; exit 3");
  EXPECT_EQ(get().error().message, "get nodes n1: the exec plugin sh: it ended with status 3: log in first");
  EXPECT_FALSE(get());
  EXPECT_EQ(kube::read_config_file(folder.path / "runs"), "\n");
}

TEST_F(KubeClient, APluginThatHangsIsKilled) {
  use_plugin("exec sleep 600");
  config.exec->timeout = 100ms;
  EXPECT_THAT(get({.timeout = 1ms}).error().message, HasSubstr("timed out waiting for the exec plugin"));
  EXPECT_THAT(get().error().message, HasSubstr("did not finish in time"));
}

TEST_F(KubeClient, APluginThatFloodsIsKilled) {
  use_plugin("exec yes");
  EXPECT_THAT(get().error().message, HasSubstr("over 1 MiB"));
}

kube::Credentials issued(const std::string& status) {
  return kube::parse_exec_credential(
             R"({"apiVersion":"v","kind":"ExecCredential","status":{)" + status + "}}", "v")
      .value();
}

TEST(ExecCredential, ExpiresAtItsTimestampInAnyZone) {
  const auto expiry = [](const std::string& time) {
    return issued(R"("token":"t","expirationTimestamp":")" + time + "\"").expiry;
  };
  EXPECT_EQ(expiry("1970-01-02T00:00:00Z").time_since_epoch(), 24h);
  EXPECT_EQ(expiry("1970-01-02T02:00:00.123+02:00").time_since_epoch(), 24h);
  EXPECT_GT(expiry("9999-12-31T00:00:00Z"), std::chrono::system_clock::now());
}

TEST(ExecCredential, IsRefusedWithoutBeingQuoted) {
  const std::string head = R"({"apiVersion":"v","kind":"ExecCredential","status":)";
  for (const std::string& output :
       {std::string("secret"),
        std::string(R"({"apiVersion":"w","kind":"ExecCredential","status":{"token":"secret"}})"),
        head + "{}}", head + R"({"clientKeyData":"secret"}})", head + R"({"token":"secret\nx"}})",
        head + R"({"token":"secret","expirationTimestamp":"soon"}})"}) {
    EXPECT_THAT(kube::parse_exec_credential(output, "v").error(), Not(HasSubstr("secret"))) << output;
  }
}

}  // namespace
}  // namespace informer::test
