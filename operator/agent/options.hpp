#pragma once

#include <string>

namespace lbo::agent {

/// The flags of `lb-operator agent`, beside `--agent-allowed-ranges`, which the operator has too.
struct Options {
  std::string node;
  /// The DaemonSet that runs this agent. Without one, no successor is expected.
  std::string daemon_set;
  /// One port for probes and metrics, since it is taken from the node.
  std::string bind_address = ":9476";
  /// The UDP port of the tunnel between members, which is the same on all of them.
  int tunnel_port = 9476;
};

}  // namespace lbo::agent
