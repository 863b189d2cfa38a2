#pragma once

#include <optional>
#include <string>

#include <boost/json/object.hpp>

namespace lbo::cli {

/// The path of a field that the manifest's CRD does not know, and that kubectl would refuse: a misspelt
/// `taintEffect` must not make a plan look harmless. Nothing for a kind that is not ours.
[[nodiscard]] std::optional<std::string> unknown_field(const boost::json::object& manifest);

}  // namespace lbo::cli
