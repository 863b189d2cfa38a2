#pragma once

#include <boost/json/value.hpp>

namespace lbo::desired {

/// Whether a field manager still owns all that it `applied`. `owned` is the same place in the `fieldsV1` of
/// its managedFields entry.
///
/// The server takes a field away from a manager when anyone else changes or removes it. So this finds hand
/// edits without comparing values, which defaults, canonical quantities and mutating webhooks would upset.
[[nodiscard]] bool still_owns(const boost::json::value& owned, const boost::json::value& applied);

}  // namespace lbo::desired
