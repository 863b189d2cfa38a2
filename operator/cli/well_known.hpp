#pragma once

#include <string_view>

/// The keys that controllers set. A profile that adopted such a mark would put it back after its controller
/// had removed it.
namespace lbo::cli {

/// Whether the key is under the domain of Kubernetes, a distribution, a cloud or a well-known controller.
/// People set such keys too, so this decides only where the writer is not known.
[[nodiscard]] bool is_well_known(std::string_view key);

/// Whether the kubelet keeps the label, whoever wrote it.
[[nodiscard]] bool is_always_managed_label(std::string_view key);

/// Whether a controller adds and removes the taint, whoever last wrote the node's list of taints.
[[nodiscard]] bool is_always_managed_taint(std::string_view key);

}  // namespace lbo::cli
