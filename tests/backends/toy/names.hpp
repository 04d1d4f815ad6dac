// The names that the descriptor and the agent of the toy back end share.
#pragma once

namespace kernlap::toy {

inline constexpr const char* backend_name = "toy";
inline constexpr const char* queue_word = "lane";
inline constexpr const char* skip_lane_0_variable = "KERNLAP_TOY_SKIP_LANE_0";

}  // namespace kernlap::toy
