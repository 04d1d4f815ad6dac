// The entry of kernlap's own traces in the table of formats.
#pragma once

#include "import/format.hpp"

namespace kernlap::imports {

Format klap_format();

}  // namespace kernlap::imports
