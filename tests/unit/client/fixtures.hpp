#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include <boost/asio/ip/tcp.hpp>
#include <gmock/gmock.h>

#include "informer/http/event_loop.hpp"
#include "informer/http/task_group.hpp"

namespace informer::test {

/// What the scripted server does with one request.
struct Step {
  std::string bytes;
  bool then_close = false;
};

/// A whole reply. `headers` are lines that each end in CRLF.
Step reply(int status, const std::string& body = "", const std::string& headers = "");

/// Plain HTTP on loopback, for what a real server cannot be made to do. Past its script, it stays silent.
class ScriptedServerTest : public testing::Test {
 protected:
  ScriptedServerTest();
  void TearDown() override { loop.abandon(); }

  [[nodiscard]] std::string port() const { return std::to_string(acceptor_.local_endpoint().port()); }
  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + port(); }
  /// The socket of the latest connection.
  boost::asio::ip::tcp::socket& peer() { return sockets.back(); }
  /// Runs the loop until a client has closed a connection.
  void await_hang_up();

  http::EventLoop loop;
  http::TaskGroup tasks{loop.executor()};
  std::deque<Step> script;
  std::vector<std::string> requests;
  std::deque<boost::asio::ip::tcp::socket> sockets;

 private:
  http::Task<void> accept();
  http::Task<void> serve(boost::asio::ip::tcp::socket& socket);
  http::Task<void> hang_up_seen();

  boost::asio::ip::tcp::acceptor acceptor_;
  int hang_ups_ = 0;
};

class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

  std::filesystem::path path;
};

}  // namespace informer::test
