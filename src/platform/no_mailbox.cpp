// For systems without `kernlap run`, where nobody could read a message.
#include "platform/mailbox.hpp"

namespace kernlap::platform {

void post_to_mailbox(std::string_view /*name*/, std::string_view /*text*/) {}

}  // namespace kernlap::platform
