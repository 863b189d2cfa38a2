#pragma once

#include <expected>
#include <map>
#include <optional>
#include <string>

#include "informer/kube/config.hpp"

namespace informer::kube {

/// The contents of kubeconfig files. Nothing here reads a file, and no error repeats a field's value.
struct Kubeconfig {
  /// A field such as `client-key` with its twin `client-key-data`: at most one is set.
  struct FileOrData {
    std::string file;
    std::string data;

    [[nodiscard]] bool empty() const { return file.empty() && data.empty(); }
  };
  struct Cluster {
    std::string server;
    FileOrData certificate_authority;
    std::string tls_server_name;
    std::string proxy_url;
    bool insecure = false;
    bool has_exec_extension = false;
  };
  struct User {
    std::string token;
    std::string token_file;
    FileOrData client_certificate;
    FileOrData client_key;
    std::optional<ExecPlugin> exec;
    http::Headers impersonation;
  };
  struct Context {
    std::string cluster;
    std::string user;
    std::string ns;
  };
  /// A bad entry is an error only when it is used: people keep many clusters in one file.
  template <class T>
  using Entries = std::map<std::string, std::expected<T, std::string>>;

  Entries<Cluster> clusters;
  Entries<User> users;
  Entries<Context> contexts;
  std::string current_context;

  /// Adds a later file. The first to define a name wins.
  void merge(Kubeconfig later);
};

/// `path` is where the text came from: it is named in errors, and relative paths start at its folder.
[[nodiscard]] std::expected<Kubeconfig, std::string> parse_kubeconfig(const std::string& text,
                                                                      const std::string& path);

struct Selection {
  std::string context;
  Kubeconfig::Cluster cluster;
  Kubeconfig::User user;
  std::string ns;
};

/// What the context of that name, or else the current one, refers to. `paths` are named in errors.
[[nodiscard]] std::expected<Selection, std::string> select_context(const Kubeconfig& kubeconfig,
                                                                   const std::string& name,
                                                                   const std::string& paths);

}  // namespace informer::kube
