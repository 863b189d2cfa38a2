#include "informer/kube/kubeconfig.hpp"

#include <filesystem>
#include <format>
#include <stdexcept>

#include <yaml-cpp/yaml.h>

#include "informer/http/base64.hpp"
#include "informer/http/text.hpp"
#include "informer/kube/credentials.hpp"

namespace informer::kube {

namespace {

constexpr std::string_view kExecV1 = "client.authentication.k8s.io/v1";
constexpr std::string_view kExecV1Beta1 = "client.authentication.k8s.io/v1beta1";

/// Never leaves this file.
struct BadField : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A YAML mapping. A missing or null field reads as empty; one of another type throws `BadField`.
class Section {
 public:
  Section(const YAML::Node& node, const std::string& name, std::string prefix, std::filesystem::path folder)
      : node_(is_set(node) ? node : YAML::Node(YAML::NodeType::Map)),
        prefix_(std::move(prefix)),
        folder_(std::move(folder)) {
    if (!node_.IsMap()) throw BadField(name + " must be a mapping");
    if (has("<<")) refuse("<<", "is a YAML merge key, which is not supported; write the fields out");
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& why) const {
    throw BadField(prefix_ + key + " " + why);
  }

  [[nodiscard]] bool has(const std::string& key) const { return is_set(node_[key]); }
  [[nodiscard]] Section section(const std::string& key, const std::string& prefix) const {
    return {node_[key], key, prefix, folder_};
  }
  [[nodiscard]] std::string text(const std::string& key) const { return scalar(node_[key], key); }

  [[nodiscard]] bool flag(const std::string& key) const {
    bool value = false;
    if (has(key) && !YAML::convert<bool>::decode(node_[key], value)) refuse(key, "must be true or false");
    return value;
  }

  [[nodiscard]] std::string path(const std::string& key) const {
    const std::string written = text(key);
    return written.empty() ? "" : (folder_ / written).string();
  }

  [[nodiscard]] std::vector<std::string> texts(const std::string& key) const {
    std::vector<std::string> values;
    for (const YAML::Node& item : list(key)) values.push_back(scalar(item, key + "[]"));
    return values;
  }

  [[nodiscard]] std::vector<Section> sections(const std::string& key) const {
    std::vector<Section> values;
    for (const YAML::Node& item : list(key)) {
      values.emplace_back(item, prefix_ + key + "[]", prefix_ + key + "[].", folder_);
    }
    return values;
  }

  [[nodiscard]] Kubeconfig::FileOrData file_or_data(const std::string& key) const {
    auto data = http::base64_decode(text(key + "-data"));
    if (!data) refuse(key + "-data", "is not base64");
    if (!data->empty() && !text(key).empty()) refuse(key, "and " + key + "-data are both set; keep one");
    return {path(key), std::move(*data)};
  }

 private:
  static bool is_set(const YAML::Node& node) { return node.IsDefined() && !node.IsNull(); }

  [[nodiscard]] std::string scalar(const YAML::Node& node, const std::string& key) const {
    if (!is_set(node)) return {};
    if (!node.IsScalar() || node.Scalar().contains('\0')) refuse(key, "must be a string");
    return node.Scalar();
  }

  [[nodiscard]] YAML::Node list(const std::string& key) const {
    if (!has(key)) return YAML::Node(YAML::NodeType::Sequence);
    if (!node_[key].IsSequence()) refuse(key, "must be a list");
    return node_[key];
  }

  const YAML::Node node_;
  std::string prefix_;
  std::filesystem::path folder_;
};

Kubeconfig::Cluster read_cluster(const Section& fields) {
  Kubeconfig::Cluster cluster{.server = fields.text("server"),
                              .certificate_authority = fields.file_or_data("certificate-authority"),
                              .tls_server_name = fields.text("tls-server-name"),
                              .proxy_url = fields.text("proxy-url"),
                              .insecure = fields.flag("insecure-skip-tls-verify")};
  if (cluster.insecure && !cluster.certificate_authority.empty()) {
    fields.refuse("insecure-skip-tls-verify", "and a certificate-authority are both set; keep one");
  }
  for (const Section& extension : fields.sections("extensions")) {
    if (extension.text("name") == "client.authentication.k8s.io/exec") cluster.has_exec_extension = true;
  }
  return cluster;
}

ExecPlugin read_exec(const Section& fields) {
  ExecPlugin plugin{.api_version = fields.text("apiVersion"),
                    .command = fields.text("command"),
                    .args = fields.texts("args"),
                    .install_hint = fields.text("installHint"),
                    .provide_cluster_info = fields.flag("provideClusterInfo")};
  if (plugin.command.empty()) fields.refuse("command", "is missing");
  if (plugin.command.contains('/')) plugin.command = fields.path("command");
  if (plugin.api_version != kExecV1 && plugin.api_version != kExecV1Beta1) {
    fields.refuse("apiVersion", "must be " + std::string(kExecV1) + " or v1beta1");
  }
  const std::string mode = fields.text("interactiveMode");
  if (mode != "Never" && mode != "IfAvailable" && !(mode.empty() && plugin.api_version == kExecV1Beta1)) {
    fields.refuse("interactiveMode", "must be Never or IfAvailable: a plugin gets no terminal");
  }
  for (const Section& variable : fields.sections("env")) {
    const std::string name = variable.text("name");
    if (name.empty() || name.contains('=')) variable.refuse("name", "must be a variable's name");
    plugin.env.emplace_back(name, variable.text("value"));
  }
  return plugin;
}

http::Headers read_impersonation(const Section& fields) {
  if (fields.has("as-user-extra")) fields.refuse("as-user-extra", "is not supported; use as and as-groups");
  http::Headers headers;
  if (std::string uid = fields.text("as-uid"); !uid.empty()) headers.emplace_back("Impersonate-Uid", uid);
  for (const std::string& group : fields.texts("as-groups")) headers.emplace_back("Impersonate-Group", group);
  if (std::string user = fields.text("as"); !user.empty()) {
    headers.emplace_back("Impersonate-User", user);
  } else if (!headers.empty()) {
    fields.refuse("as", "is missing; as-uid and as-groups need it");
  }
  return headers;
}

Kubeconfig::User read_user(const Section& fields) {
  if (fields.has("auth-provider")) fields.refuse("auth-provider", "is not supported; use an exec plugin");
  if (!fields.text("username").empty() || !fields.text("password").empty()) {
    fields.refuse("username", "and password (basic authentication) are not supported; use a token");
  }
  Kubeconfig::User user{.token_file = fields.path("tokenFile"),
                        .client_certificate = fields.file_or_data("client-certificate"),
                        .client_key = fields.file_or_data("client-key"),
                        .impersonation = read_impersonation(fields)};
  if (const std::string written = fields.text("token"); !written.empty()) {
    const auto token = clean_token(written);
    if (!token) fields.refuse("token", "is not valid: " + token.error());
    user.token = *token;
  }
  if (user.client_certificate.empty() != user.client_key.empty()) {
    fields.refuse("client-certificate", "and client-key go together; set both");
  }
  const bool has_static = !user.token.empty() || !user.token_file.empty() || !user.client_key.empty();
  if (fields.has("exec") && !has_static) user.exec = read_exec(fields.section("exec", "exec."));
  return user;
}

Kubeconfig::Context read_context(const Section& fields) {
  return {fields.text("cluster"), fields.text("user"), fields.text("namespace")};
}

std::unexpected<std::string> kubeconfig_problem(const std::string& path, const std::string& text) {
  return std::unexpected(http::one_line("kubeconfig " + path + ": " + text));
}

template <class T>
Kubeconfig::Entries<T> read_entries(const Section& document, const std::string& kind, const std::string& path,
                                    T (*read)(const Section&)) {
  Kubeconfig::Entries<T> entries;
  for (const Section& entry : document.sections(kind + "s")) {
    const std::string name = entry.text("name");
    try {
      if (entries.contains(name)) throw BadField("it is defined twice; keep one");
      entries.emplace(name, read(entry.section(kind, "")));
    } catch (const BadField& error) {
      entries.insert_or_assign(
          name, kubeconfig_problem(path, std::format("{} \"{}\": {}", kind, name, error.what())));
    }
  }
  return entries;
}

template <class T>
std::expected<T, std::string> find_entry(const Kubeconfig::Entries<T>& entries, const std::string& kind,
                                         const std::string& name, const std::string& paths) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  std::string known;
  for (const auto& entry : entries) known += (known.empty() ? "; it has " : ", ") + entry.first;
  return kubeconfig_problem(paths, "there is no " + kind + " \"" + name + "\"" + known);
}

}  // namespace

void Kubeconfig::merge(Kubeconfig later) {
  clusters.merge(later.clusters);
  users.merge(later.users);
  contexts.merge(later.contexts);
  if (current_context.empty()) current_context = std::move(later.current_context);
}

std::expected<Kubeconfig, std::string> parse_kubeconfig(const std::string& text, const std::string& path) {
  try {
    const Section document(YAML::Load(text), "the document", "", std::filesystem::path(path).parent_path());
    return Kubeconfig{.clusters = read_entries(document, "cluster", path, read_cluster),
                      .users = read_entries(document, "user", path, read_user),
                      .contexts = read_entries(document, "context", path, read_context),
                      .current_context = document.text("current-context")};
  } catch (const BadField& error) {
    return kubeconfig_problem(path, error.what());
  } catch (const YAML::Exception& error) {
    // After a colon, yaml-cpp quotes the text, which may be a credential.
    return kubeconfig_problem(path, "not valid YAML at line " + std::to_string(error.mark.line + 1) + ": " +
                                        error.msg.substr(0, error.msg.find(':')));
  }
}

std::expected<Selection, std::string> select_context(const Kubeconfig& kubeconfig, const std::string& name,
                                                     const std::string& paths) {
  const std::string& chosen = name.empty() ? kubeconfig.current_context : name;
  if (chosen.empty()) {
    return kubeconfig_problem(paths, "current-context is not set; set it or pass --context");
  }
  const auto context = find_entry(kubeconfig.contexts, "context", chosen, paths);
  if (!context) return std::unexpected(context.error());
  const auto cluster = find_entry(kubeconfig.clusters, "cluster", context->cluster, paths);
  if (!cluster) return std::unexpected(cluster.error());
  const auto user =
      context->user.empty() ? Kubeconfig::User() : find_entry(kubeconfig.users, "user", context->user, paths);
  if (!user) return std::unexpected(user.error());
  if (user->exec && user->exec->provide_cluster_info && cluster->has_exec_extension) {
    return kubeconfig_problem(paths,
                              "cluster \"" + context->cluster +
                                  "\": the extension client.authentication.k8s.io/exec is not supported; "
                                  "pass its settings in exec.args or exec.env");
  }
  return Selection{chosen, *cluster, *user, context->ns};
}

}  // namespace informer::kube
