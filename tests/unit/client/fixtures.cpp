#include "tests/unit/client/fixtures.hpp"

#include <cstdlib>
#include <fstream>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>

namespace informer::test {

namespace asio = boost::asio;

namespace {

bool is_whole_request(const std::string& text) {
  constexpr std::string_view kLength = "Content-Length: ";
  const auto end = text.find("\r\n\r\n");
  if (end == std::string::npos) return false;
  const auto length = text.find(kLength);
  return length > end || text.size() >= end + 4 + std::stoul(text.substr(length + kLength.size()));
}

}  // namespace

Step reply(int status, const std::string& body, const std::string& headers) {
  return {"HTTP/1.1 " + std::to_string(status) + " X\r\nContent-Length: " + std::to_string(body.size()) +
          "\r\n" + headers + "\r\n" + body};
}

ScriptedServerTest::ScriptedServerTest() : acceptor_(loop.executor(), {asio::ip::address_v4::loopback(), 0}) {
  tasks.spawn(accept());
}

http::Task<void> ScriptedServerTest::accept() {
  while (true) {
    auto socket = co_await acceptor_.async_accept();
    tasks.spawn(serve(sockets.emplace_back(std::move(socket))));
  }
}

http::Task<void> ScriptedServerTest::serve(asio::ip::tcp::socket& socket) {
  std::string received;
  std::string block(4096, '\0');
  while (socket.is_open()) {
    const auto [error, size] = co_await socket.async_read_some(asio::buffer(block), asio::as_tuple);
    if (error) {
      ++hang_ups_;
      break;
    }
    if (!is_whole_request(received.append(block, 0, size))) continue;
    requests.push_back(std::exchange(received, {}));
    if (script.empty()) continue;
    const Step step = std::move(script.front());
    script.pop_front();
    co_await asio::async_write(socket, asio::buffer(step.bytes), asio::as_tuple);
    if (step.then_close) socket.close();
  }
}

http::Task<void> ScriptedServerTest::hang_up_seen() {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (hang_ups_ == 0 && std::chrono::steady_clock::now() < limit) co_await asio::post(loop.executor());
}

void ScriptedServerTest::await_hang_up() {
  loop.run(hang_up_seen());
  EXPECT_GT(hang_ups_, 0);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "client-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  path = pattern;
}

std::string TemporaryFolder::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((path / name).parent_path());
  std::ofstream(path / name) << text;
  return path / name;
}

}  // namespace informer::test
