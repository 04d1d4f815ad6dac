#include "cli/command.hpp"
namespace kernlap::cli {
Command doctor_command() {
  return {.name = "doctor"};
}
}  // namespace kernlap::cli
