#pragma once

#include <boost/json/object.hpp>

namespace lbo::api {

/// The JSON merge patch (RFC 7386) that turns `from` into `to`; empty if they are equal.
[[nodiscard]] boost::json::object merge_patch_between(const boost::json::object& from,
                                                      const boost::json::object& to);

}  // namespace lbo::api
