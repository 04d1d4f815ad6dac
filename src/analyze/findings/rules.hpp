// The list of the rules that make findings. Each is a file in rules/, named for its finding's code.
#pragma once

#include <array>
#include <variant>

#include "analyze/findings/review.hpp"

namespace kernlap::analyze {

/// A rule that is applied once, to the whole summary.
using RunRule = void (*)(Review& review);
/// A rule that is applied to each kernel which has a device and enough time to matter.
using KernelRule = void (*)(Review& review, const Row& kernel);
using Rule = std::variant<RunRule, KernelRule>;

void check_repeated_allocations(Review& review);
void check_host_busy(Review& review);
void check_queue_chain(Review& review);
void check_wait_per_launch(Review& review);
void check_wait_per_step(Review& review);
void check_tiny_transfers(Review& review);
void check_transfers_dominate(Review& review);
void check_pageable_memory(Review& review);
void check_short_kernels(Review& review);
void check_repeated_builds(Review& review);
void check_builds_dominate(Review& review);
void check_rank_imbalance(Review& review);
void check_exposed_communication(Review& review);
void check_device_imbalance(Review& review);
void check_slow_first_launches(Review& review);
void check_slow_first_launch(Review& review, const Row& kernel);
void check_slowing_kernel(Review& review, const Row& kernel);
void check_two_speeds(Review& review, const Row& kernel);
void check_device_underused(Review& review, const Row& kernel);
/// It is applied after all others, because it speaks where they have left idle time unexplained.
void check_mostly_idle(Review& review);

/// A rule that gives way to a more telling one (see Review::has) stands after it.
inline constexpr auto rules = std::to_array<Rule>({
    check_repeated_allocations,  check_host_busy,        check_queue_chain,
    check_wait_per_launch,       check_tiny_transfers,   check_transfers_dominate,
    check_pageable_memory,       check_short_kernels,    check_wait_per_step,
    check_repeated_builds,       check_builds_dominate,  check_rank_imbalance,
    check_exposed_communication, check_device_imbalance, check_slow_first_launches,
    check_slow_first_launch,     check_slowing_kernel,   check_two_speeds,
    check_device_underused,
});

}  // namespace kernlap::analyze
