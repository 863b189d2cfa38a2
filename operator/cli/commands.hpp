#pragma once

#include "informer/http/event_loop.hpp"
#include "informer/kube/client.hpp"
#include "operator/cli/options.hpp"

/// Each returns the process's exit code.
namespace lbo::cli {

int run_operator(http::EventLoop& loop, kube::Config config, const Options& options);
int run_agent(http::EventLoop& loop, kube::Config config, const Options& options);

http::Task<int> run_plan(kube::Client& client, const Options& options);
http::Task<int> run_explain(kube::Client& client, const Options& options);
http::Task<int> run_status(kube::Client& client, const Options& options);
http::Task<int> run_drain(kube::Client& client, const Options& options);
http::Task<int> run_export(kube::Client& client, const Options& options);
http::Task<int> run_metallb_export(kube::Client& client, const Options& options);
http::Task<int> run_mark_node(kube::Client& client, const Options& options);
http::Task<int> run_cleanup(kube::Client& client, const Options& options);

}  // namespace lbo::cli
