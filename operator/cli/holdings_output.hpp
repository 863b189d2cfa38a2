#pragma once

#include <vector>

#include <boost/json/object.hpp>

#include "operator/forecast/holdings.hpp"

/// The addresses as `status` and `explain` show them.
namespace lbo::cli {

[[nodiscard]] boost::json::object holding_json(const forecast::AddressHolding& address);
/// An empty line and a table, or nothing for no address.
void print_holdings(const std::vector<forecast::AddressHolding>& addresses);

}  // namespace lbo::cli
