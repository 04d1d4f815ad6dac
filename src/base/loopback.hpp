// A web server on the loopback interface, through which a page in a browser can read a file.
//
// The HTTP library and those that it needs take 8 ms to load, which every `kernlap run` would pay.
// So the server is a module of its own, libkernlap_loopback.so, which only its user loads.
#pragma once

#include <string>

#include "base/file.hpp"
#include "base/library.hpp"

namespace kernlap::base {

/// Gives one file to one page in a browser on this machine.
class LoopbackServer {
 public:
  LoopbackServer() = default;
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  virtual ~LoopbackServer() = default;

  /// 0 if it could not listen; last_error() then says why.
  [[nodiscard]] virtual int port() const = 0;

  /// Blocks until `file` has been sent in answer to a GET of `path`. Only pages of `origin` may
  /// read it.
  virtual void serve_once(const std::string& path, const std::string& origin, const File& file) = 0;

 protected:
  static int descriptor_of(const File& file) { return file.descriptor_; }
};

}  // namespace kernlap::base

/// The module's entry point. Port 0 takes any that is free. The caller owns the result.
extern "C" KERNLAP_EXPORT kernlap::base::LoopbackServer* kernlap_new_loopback_server(int port);
