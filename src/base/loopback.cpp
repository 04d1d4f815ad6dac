#include "base/loopback.hpp"

#include <httplib.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

namespace kernlap::base {
namespace {

class HttpLoopbackServer final : public LoopbackServer {
 public:
  explicit HttpLoopbackServer(int port);

  [[nodiscard]] int port() const override { return port_; }
  void serve_once(const std::string& path, const std::string& origin, const File& file) override;

 private:
  httplib::Server server_;
  int port_ = 0;
};

HttpLoopbackServer::HttpLoopbackServer(int port) {
  constexpr const char* host = "127.0.0.1";
  // By default the library would share a port with any other process that listens on it.
  server_.set_socket_options([](socket_t socket) {
    const int reuse = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  });
  errno = EINVAL;
  if (port == 0) {
    port_ = std::max(0, server_.bind_to_any_port(host));
  } else if (port <= UINT16_MAX && server_.bind_to_port(host, port)) {
    port_ = port;
  }
}

void HttpLoopbackServer::serve_once(const std::string& path, const std::string& origin,
                                    const File& file) {
  const std::size_t file_bytes = file.size();
  server_.set_default_headers(
      {{"Access-Control-Allow-Origin", origin}, {"Access-Control-Allow-Private-Network", "true"}});
  server_.set_keep_alive_max_count(1);
  server_.set_keep_alive_timeout(1);  // a browser may open a connection that it never uses
  server_.Options(".*", [](const httplib::Request&, httplib::Response&) {});
  server_.Get(".*", [&](const httplib::Request& request, httplib::Response& response) {
    if (request.path != path) {
      response.status = 404;
      return;
    }
    response.set_content_provider(
        file_bytes, "application/octet-stream",
        [&](std::size_t offset, std::size_t wanted_bytes, httplib::DataSink& sink) {
          std::array<char, 1 << 16> block{};
          const ssize_t bytes =
              pread(descriptor_of(file), block.data(), std::min(block.size(), wanted_bytes),
                    static_cast<off_t>(offset));
          const bool is_sent = bytes > 0 && sink.write(block.data(), bytes);
          if (is_sent && offset + bytes == file_bytes) {
            server_.stop();
          }
          return is_sent;
        });
  });
  server_.listen_after_bind();
}

}  // namespace
}  // namespace kernlap::base

kernlap::base::LoopbackServer* kernlap_new_loopback_server(int port) {
  return new kernlap::base::HttpLoopbackServer(port);
}
