#include "operator/pods/pod.hpp"

#include <algorithm>
#include <vector>

#include "informer/http/text.hpp"
#include "operator/api/node.hpp"

namespace lbo::pods {

namespace {

constexpr std::size_t kMaxPodMessage = 256;
/// How many characters of the namespace's name even a shortened mark has.
constexpr std::size_t kNamespaceInMark = 40;

using LabelKeys = std::vector<std::string>;

/// The label keys that a node must have.
struct Placement {
  LabelKeys selector;
  /// One of them is enough.
  std::vector<LabelKeys> terms;
  std::string only_node;

  [[nodiscard]] bool demands(const std::string& key) const {
    const auto has_key = [&](const LabelKeys& keys) { return std::ranges::contains(keys, key); };
    return has_key(selector) || (!terms.empty() && std::ranges::all_of(terms, has_key));
  }
};

struct Explanation {
  std::string reason;
  std::string message;

  void read(std::string_view field, kube::JsonValue value) {
    if (field == "reason") reason = value.text();
    if (field == "message") message = http::bounded_text(value.text(), kMaxPodMessage);
  }
};

/// Tells a pod that has never been ready from one that has stopped being so.
struct Timeline {
  std::optional<kube::Time> last_container_started;
  std::optional<kube::Time> readiness_changed;

  [[nodiscard]] bool unchanged_since_start() const {
    return readiness_changed && readiness_changed <= last_container_started;
  }
};

bool means_starting(std::string_view reason) {
  return reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing";
}

/// Keeps the first explanation that is more than "still starting".
void keep_worse(Explanation& kept, Explanation other) {
  if (means_starting(kept.reason) && !other.reason.empty()) kept = std::move(other);
}

void with_field(kube::JsonValue json, std::string_view name,
                boost::compat::function_ref<void(kube::JsonValue)> visit) {
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == name) visit(value);
  });
}

void read_requirement(kube::JsonValue json, bool on_field, Placement& placement) {
  std::string key;
  std::string op;
  LabelKeys values;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "key") key = value.text();
    if (field == "operator") op = value.text();
    if (field == "values") value.items([&](kube::JsonValue item) { values.emplace_back(item.text()); });
  });
  if (on_field && op == "In" && values.size() == 1) placement.only_node = values.front();
  if (!on_field && (op == "In" || op == "Exists")) placement.terms.back().push_back(key);
}

void read_term(kube::JsonValue json, Placement& placement) {
  placement.terms.emplace_back();
  json.fields([&](std::string_view field, kube::JsonValue requirements) {
    requirements.items(
        [&](kube::JsonValue item) { read_requirement(item, field == "matchFields", placement); });
  });
}

void read_affinity(kube::JsonValue json, Placement& placement) {
  with_field(json, "nodeAffinity", [&](kube::JsonValue affinity) {
    with_field(affinity, "requiredDuringSchedulingIgnoredDuringExecution", [&](kube::JsonValue required) {
      with_field(required, "nodeSelectorTerms", [&](kube::JsonValue terms) {
        terms.items([&](kube::JsonValue term) { read_term(term, placement); });
      });
    });
  });
}

void read_pod_spec(kube::JsonValue json, Pod& pod, Placement& placement) {
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "nodeName") pod.node = value.text();
    if (field == "hostNetwork") pod.listeners.host_network = value.flag();
    if (field == "terminationGracePeriodSeconds") pod.listeners.grace_seconds = value.integer();
    if (field == "containers") {
      value.items([&](kube::JsonValue container) {
        pod.listeners.add_container(container.tree().value_or(nullptr), pod.state.total_containers++ == 0);
      });
    }
    if (field == "affinity") read_affinity(value, placement);
    if (field == "nodeSelector") {
      value.fields([&](std::string_view key, kube::JsonValue) { placement.selector.emplace_back(key); });
    }
  });
  pod.bound = !pod.node.empty();
  if (!pod.bound) pod.node = placement.only_node;
}

void read_pod_condition(kube::JsonValue json, PodState& state, Explanation& why, Timeline& timeline) {
  std::string type;
  std::optional<kube::Time> changed;
  bool holds = false;
  Explanation explanation;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "type") type = value.text();
    if (field == "status") holds = value.text() == "True";
    if (field == "lastTransitionTime") changed = kube::parse_time(value.text());
    explanation.read(field, value);
  });
  if (type == "Ready") {
    state.ready = holds;
    timeline.readiness_changed = changed;
  }
  if (type == "PodScheduled" && !holds) keep_worse(why, std::move(explanation));
}

void read_container_status(kube::JsonValue json, bool init, PodState& state, Explanation& why,
                           Timeline& timeline) {
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "ready" && !init && value.flag()) ++state.ready_containers;
    if (field == "restartCount") state.restarts += std::clamp<std::int64_t>(value.integer(), 0, INT32_MAX);
    if (field != "state") return;
    value.fields([&](std::string_view /*waiting, running or terminated*/, kube::JsonValue detail) {
      Explanation explanation;
      detail.fields([&](std::string_view name, kube::JsonValue text) {
        explanation.read(name, text);
        if (name != "startedAt") return;
        timeline.last_container_started =
            std::max(timeline.last_container_started, kube::parse_time(text.text()));
      });
      if (!init || explanation.reason != "Completed") keep_worse(why, std::move(explanation));
    });
  });
}

void read_pod_addresses(kube::JsonValue json, std::vector<net::Ip>& addresses) {
  json.items([&](kube::JsonValue item) {
    with_field(item, "ip", [&](kube::JsonValue text) {
      if (const auto address = net::Ip::parse(text.text())) addresses.push_back(*address);
    });
  });
}

void read_pod_status(kube::JsonValue json, Pod& pod) {
  PodState& state = pod.state;
  Explanation own;
  Explanation of_parts;
  Timeline timeline;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    own.read(field, value);
    if (field == "podIPs") read_pod_addresses(value, pod.addresses);
    if (field == "phase") state.phase = kube::Symbol(value.text());
    if (field == "conditions") {
      value.items([&](kube::JsonValue item) { read_pod_condition(item, state, of_parts, timeline); });
    }
    if (field == "containerStatuses" || field == "initContainerStatuses") {
      const bool init = field.starts_with("init");
      value.items(
          [&](kube::JsonValue item) { read_container_status(item, init, state, of_parts, timeline); });
    }
  });
  state.ready = state.ready && !state.finished();
  if (state.ready) return;
  keep_worse(own, std::move(of_parts));
  state.reason = kube::Symbol(own.reason);
  state.message = std::move(own.message);
  state.starting = !state.in_trouble() && state.restarts == 0 &&
                   (state.phase.view() == "Pending" || timeline.unchanged_since_start());
}

void read_pod_metadata(kube::JsonValue json, Pod& pod) {
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "deletionTimestamp") {
      const std::string_view deadline = value.text();
      pod.deleting = !deadline.empty();
      pod.deletion_deadline = kube::parse_time(deadline);
      return;
    }
    if (pod.read_metadata(field, value)) return;
    if (field == "labels") pod.labels = api::decode_labels(value);
    if (field != "annotations") return;
    value.fields([&](std::string_view key, kube::JsonValue text) {
      if (key == api::kRevisionAnnotation) pod.revision = kube::Symbol(text.text());
      if (key == "kubernetes.io/config.mirror") pod.mirror = true;
    });
  });
}

}  // namespace

bool PodState::in_trouble() const {
  return !ready && (finished() || !means_starting(reason.view()));
}

Pod Pod::decode(kube::JsonValue json) {
  Pod pod;
  Placement placement;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section == "metadata") read_pod_metadata(content, pod);
    if (section == "spec") read_pod_spec(content, pod, placement);
    if (section == "status") read_pod_status(content, pod);
  });
  pod.needs_pool = placement.demands(pod.pool_label());
  return pod;
}

std::string_view Pod::mark() const {
  const std::string_view named = labels.find(api::kCreatedByLabel).value_or("");
  const bool ours =
      labels.contains(api::kProxyLabel) && named.starts_with((ns + ".").substr(0, kNamespaceInMark));
  return ours ? named : std::string_view();
}

}  // namespace lbo::pods
