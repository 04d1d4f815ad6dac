#include "base/mailbox.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace kernlap::base {
namespace {

int make_datagram_socket() {
  return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/// An address that starts with a zero byte is in the abstract namespace, not in the file system.
sockaddr_un abstract_address(std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

}  // namespace

Mailbox::Mailbox(std::string_view name) : socket_(make_datagram_socket()) {
  const int wants_sender = 1;
  setsockopt(socket_, SOL_SOCKET, SO_PASSCRED, &wants_sender, sizeof wants_sender);
  const sockaddr_un address = abstract_address(name);
  [[maybe_unused]] const int fails_if_taken =
      bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Mailbox::~Mailbox() {
  close(socket_);
}

std::optional<Mailbox::Message> Mailbox::take() const {
  std::array<char, 256> text{};
  iovec into{text.data(), text.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> extras{};
  msghdr envelope{.msg_iov = &into,
                  .msg_iovlen = 1,
                  .msg_control = extras.data(),
                  .msg_controllen = extras.size()};
  const ssize_t bytes = recvmsg(socket_, &envelope, 0);
  if (bytes < 0) {
    return std::nullopt;
  }
  ucred sender{};
  if (const cmsghdr* extra = CMSG_FIRSTHDR(&envelope)) {
    std::memcpy(&sender, CMSG_DATA(extra), sizeof sender);
  }
  return Message{sender.pid, std::string(text.data(), bytes)};
}

void post_to_mailbox(std::string_view name, std::string_view text) {
  if (const int sender = make_datagram_socket(); sender >= 0) {
    const sockaddr_un address = abstract_address(name);
    sendto(sender, text.data(), text.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address), sizeof address);
    close(sender);
  }
}

}  // namespace kernlap::base
