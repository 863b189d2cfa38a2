#pragma once

#include <string>
#include <vector>

#include "informer/indexer.hpp"
#include "informer/object.hpp"

namespace lbo::proxy {

/// An IngressClass that is not ours.
struct OtherClass : informer::Object {
  bool is_traefik = false;

  static OtherClass decode(kube::JsonValue json);
};

/// All Traefiks share one controller name, so one that is not told its class serves ours too.
[[nodiscard]] std::vector<std::string> traefik_classes(const informer::Indexer<OtherClass>& classes);

}  // namespace lbo::proxy
