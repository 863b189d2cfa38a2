lbo_library(informer_http http Boost::headers Boost::url OpenSSL::SSL Threads::Threads)
lbo_library(informer_kube kube informer_http Boost::json Boost::process simdjson::simdjson yaml-cpp::yaml-cpp)
lbo_library(informer . informer_kube)
