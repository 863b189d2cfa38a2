#pragma once

#include "operator/net/ip.hpp"
#include "operator/net/mac.hpp"

namespace lbo::floating {

using net::any_contains;
using net::Bytes;
using net::Cidr;
using net::Ip;
using net::Mac;

}  // namespace lbo::floating
