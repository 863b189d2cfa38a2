#pragma once

#include <string>
#include <vector>

#include <boost/asio/ip/address.hpp>

#include "informer/http/client.hpp"

namespace informer::http {

/// The addresses of a host, in the order in which to try them.
Task<Result<std::vector<boost::asio::ip::address>>> resolve(Executor executor, std::string host,
                                                            Deadline deadline);

}  // namespace informer::http
