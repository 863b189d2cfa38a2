#include "operator/cli/well_known.hpp"

#include <algorithm>
#include <array>

#include "informer/kube/labels.hpp"

namespace lbo::cli {
namespace {

/// Each with its subdomains.
constexpr auto kControllerDomains = std::to_array<std::string_view>({
    "kubernetes.io",
    "k8s.io",
    "x-k8s.io",
    // Distributions and their upgraders.
    "k3s.io",
    "rke2.io",
    "cattle.io",
    "k0sproject.io",
    "microk8s.io",
    "openshift.io",
    "talos.dev",
    "kubeone.io",
    "gardener.cloud",
    "flatcar-linux.net",
    // Clouds and autoscalers.
    "amazonaws.com",
    "k8s.aws",
    "eksctl.io",
    "karpenter.sh",
    "cloud.google.com",
    "gke.io",
    "azure.com",
    "digitalocean.com",
    "hetzner.cloud",
    "linode.com",
    "oraclecloud.com",
    "scaleway.com",
    "openstack.org",
    "alibabacloud.com",
    "ibm-cloud.com",
    "vmware.com",
    // Networks, storage and devices.
    "cilium.io",
    "projectcalico.org",
    "ovn.org",
    "kube-vip.io",
    "longhorn.io",
    "openebs.io",
    "topolvm.io",
    "linbit.com",
    "ceph.com",
    "nvidia.com",
    "amd.com",
    "intel.com",
    "kubevirt.io",
    "weave.works",
    "kured.dev",
});

constexpr auto kControllerKeys = std::to_array<std::string_view>({
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "agentpool",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/controlplane",
    "node-role.kubernetes.io/master",
    "node-role.kubernetes.io/etcd",
});

/// Kubernetes keeps these two for administrators: a kubelet may not set them.
constexpr auto kAdministratorDomains =
    std::to_array<std::string_view>({"node-role.kubernetes.io", "node-restriction.kubernetes.io"});

}  // namespace

bool is_well_known(std::string_view key) {
  const std::string_view domain = informer::kube::key_prefix(key);
  const auto covers = [&](std::string_view parent) {
    return domain.ends_with(parent) && (domain == parent || domain[domain.size() - parent.size() - 1] == '.');
  };
  if (std::ranges::contains(kControllerKeys, key)) return true;
  return std::ranges::any_of(kControllerDomains, covers) &&
         std::ranges::none_of(kAdministratorDomains, covers);
}

bool is_always_managed_label(std::string_view key) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch",
                                       "beta.kubernetes.io/os", "beta.kubernetes.io/arch"});
  return std::ranges::contains(kKeys, key);
}

bool is_always_managed_taint(std::string_view key) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/",
       "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master",
       "ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/",
       "node.cilium.io/", "weave.works/kured", "cloud.google.com/impending-node-termination",
       "nvidia.com/gpu-driver-upgrade"});
  // Storage and network plugins take such a taint off once they run on the node.
  return key.ends_with("not-ready") ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return key.starts_with(start); });
}

}  // namespace lbo::cli
