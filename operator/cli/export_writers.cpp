#include "operator/cli/export_writers.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "informer/http/text.hpp"
#include "operator/cli/well_known.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::cli {
namespace {

constexpr std::string_view kSetByKubernetes = "Kubernetes or a well-known controller manages them";
constexpr std::string_view kWriterUnknown =
    "their keys are a vendor's or Kubernetes's, and nothing shows that a person set them";

/// By the start of the manager's name. Ansible and other Python scripts go by OpenAPI-Generator, Lens by
/// node-fetch, and a dashboard in a browser by Mozilla.
bool is_tool_of_a_person(std::string_view manager) {
  constexpr auto kTools =
      std::to_array<std::string_view>({"kubectl", "k9s", "terraform", "hashicorp", "pulumi",
                                       "openapi-generator", "node-fetch", "mozilla", "headlamp"});
  const std::string name = inventory::document::lower_case(manager);
  return std::ranges::any_of(kTools, [&](std::string_view tool) { return name.starts_with(tool); });
}

bool is_controller_name(std::string_view manager) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"kubelet", "controller", "operator", "manager", "agent", "daemon", "autoscaler", "discovery",
       "labeller", "labeler", "nfd", "k3s", "rke2", "kubeadm", "karpenter"});
  // What we wrote and keep no ledger of is from `mark-node`, which a person runs.
  if (manager == "lb-operator") return false;
  const std::string name = inventory::document::lower_case(manager);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return name.contains(word); });
}

void read_written_fields(kube::JsonValue fields, NodeWriters::Writer& writer) {
  fields.fields([&](std::string_view section, kube::JsonValue content) {
    content.fields([&](std::string_view field, kube::JsonValue keys) {
      if (section == "f:spec" && field == "f:taints") writer.taints = true;
      if (section != "f:metadata" || field != "f:labels") return;
      keys.fields([&](std::string_view key, kube::JsonValue) {
        if (key.starts_with("f:")) writer.labels.emplace_back(key.substr(2));
      });
    });
  });
}

NodeWriters::Writer read_writer(kube::JsonValue entry) {
  NodeWriters::Writer writer;
  entry.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "manager") writer.manager = kube::Symbol(value.text());
    if (field == "fieldsV1") read_written_fields(value, writer);
  });
  return writer;
}

}  // namespace

NodeWriters NodeWriters::decode(kube::JsonValue json) {
  NodeWriters node;
  json.fields([&](std::string_view section, kube::JsonValue metadata) {
    if (section != "metadata") return;
    metadata.fields([&](std::string_view field, kube::JsonValue value) {
      if (node.read_identity(field, value) || field != "managedFields") return;
      value.items([&](kube::JsonValue entry) { node.writers.push_back(read_writer(entry)); });
    });
  });
  return node;
}

std::optional<std::string> NodeWriters::why_not_label(std::string_view key) const {
  if (is_always_managed_label(key)) return std::string(kSetByKubernetes);
  bool by_hand = false;
  for (const Writer& writer : writers) {
    if (!std::ranges::contains(writer.labels, key, &kube::Symbol::view)) continue;
    const std::string_view manager = writer.manager.view();
    if (is_tool_of_a_person(manager)) {
      by_hand = true;
    } else if (is_controller_name(manager)) {
      return std::format("{} wrote them", http::one_line(manager));
    }
  }
  return by_hand || !is_well_known(key) ? std::nullopt : std::optional(std::string(kWriterUnknown));
}

/// The last writer of the list may only have copied the taint, so a controller there says nothing against it.
std::optional<std::string> NodeWriters::why_not_taint(std::string_view key) const {
  if (is_always_managed_taint(key)) return std::string(kSetByKubernetes);
  const bool by_hand = std::ranges::any_of(writers, [](const Writer& writer) {
    return writer.taints && is_tool_of_a_person(writer.manager.view());
  });
  return by_hand || !is_well_known(key) ? std::nullopt : std::optional(std::string(kWriterUnknown));
}

}  // namespace lbo::cli
