#pragma once

#include <string>

#include "informer/kube/error.hpp"
#include "informer/object.hpp"

namespace informer {

/// Well above the 1.5 MiB that etcd stores for one object.
inline constexpr std::size_t kMaxEventSize = std::size_t{8} << 20;

struct WatchEvent {
  enum class Type { Put, Deleted, Bookmark };
  Type type = Type::Put;
  ObjectPtr object;
};

/// Reads one line of a watch. An ERROR event comes back as the error that it holds.
[[nodiscard]] kube::Result<WatchEvent> read_watch_event(kube::JsonParser& parser, std::string& line,
                                                        const Decode& decode);

}  // namespace informer
