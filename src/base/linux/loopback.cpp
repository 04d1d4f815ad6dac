#include "base/loopback.hpp"

#include <netinet/in.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace kernlap::base {
namespace {

std::string read_request(int client) {
  // A browser may open a connection that it never uses.
  const timeval patience{2, 0};
  setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  std::string request;
  std::array<char, 4096> bytes{};
  while (request.size() < 65536 && request.find("\r\n\r\n") == std::string::npos) {
    const ssize_t count = read(client, bytes.data(), bytes.size());
    if (count <= 0) {
      break;
    }
    request.append(bytes.data(), count);
  }
  return request;
}

}  // namespace

LoopbackServer::LoopbackServer(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  const int reuse = 1;
  setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  errno = EINVAL;
  if (port <= UINT16_MAX && bind(socket_, generic, length) == 0 && listen(socket_, 8) == 0 &&
      getsockname(socket_, generic, &length) == 0) {
    port_ = ntohs(address.sin_port);
  }
}

LoopbackServer::~LoopbackServer() {
  close(socket_);
}

void LoopbackServer::serve_once(const std::string& path, const std::string& origin,
                                const File& file) const {
  std::signal(SIGPIPE, SIG_IGN);
  const auto bytes = static_cast<off_t>(file.size());
  for (bool is_sent = false; !is_sent;) {
    const int client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
    const std::string request = read_request(client);
    const bool wants_it = request.starts_with("GET " + path + ' ');
    std::string head =
        wants_it || request.starts_with("OPTIONS ") ? "HTTP/1.1 200 OK" : "HTTP/1.1 404 Not Found";
    head.append("\r\nAccess-Control-Allow-Origin: ")
        .append(origin)
        .append("\r\nAccess-Control-Allow-Private-Network: true");
    head.append("\r\nConnection: close\r\nContent-Length: ")
        .append(std::to_string(wants_it ? bytes : 0))
        .append("\r\n\r\n");
    off_t sent = 0;
    if (write(client, head.data(), head.size()) > 0 && wants_it) {
      while (sent < bytes && sendfile(client, file.descriptor_, &sent, bytes - sent) > 0) {
      }
      is_sent = sent == bytes;
    }
    close(client);
  }
}

}  // namespace kernlap::base
