// Short messages between the processes of one machine. A mailbox is no file, so it can be reached
// by a process that has another user, another root folder or other mounts. Only Linux has them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernlap::base {

class Mailbox {
 public:
  struct Message {
    std::int64_t sender_pid = 0;
    std::string text;
  };

  /// If the name is taken, the mailbox stays empty.
  explicit Mailbox(std::string_view name);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  /// The oldest message, if there is one. It never waits.
  [[nodiscard]] std::optional<Message> take() const;

 private:
  int socket_;
};

/// Never waits. The message is lost if there is no such mailbox, or if it is full.
void post_to_mailbox(std::string_view name, std::string_view text);

}  // namespace kernlap::base
