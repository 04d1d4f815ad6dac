// For systems without `kernlap run`, where nobody could read a message.
#include "base/mailbox.hpp"

namespace kernlap::base {

void post_to_mailbox(std::string_view /*name*/, std::string_view /*text*/) {}

}  // namespace kernlap::base
