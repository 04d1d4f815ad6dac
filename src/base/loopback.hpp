// A web server on the loopback interface, through which a page in a browser can read a file.
#pragma once

#include <memory>
#include <string>

#include "base/file.hpp"

namespace httplib {
class Server;
}

namespace kernlap::base {

/// Gives one file to one page in a browser on this machine.
class LoopbackServer {
 public:
  /// Port 0 takes any that is free.
  explicit LoopbackServer(int port);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  /// 0 if it could not listen; last_error() then says why.
  [[nodiscard]] int port() const { return port_; }

  /// Blocks until `file` has been sent in answer to a GET of `path`. Only pages of `origin` may
  /// read it.
  void serve_once(const std::string& path, const std::string& origin, const File& file) const;

 private:
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
};

}  // namespace kernlap::base
