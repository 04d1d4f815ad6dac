#version 450
// Keeps each work-item busy for some rounds, and counts the dispatch in the buffer's first word.
layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const uint increment = 1;
layout(push_constant) uniform Arguments { uint rounds; };
layout(binding = 0) buffer Counters { uint dispatches; uint rare_values; };

uint churn(uint value) {
  for (uint round_index = 0; round_index < rounds; ++round_index) {
    value = (value ^ (value >> 13)) * 1664525 + 1013904223;
  }
  return value;
}

void main() {
  if (churn(gl_GlobalInvocationID.x) == 0xdeadbeef) {
    atomicAdd(rare_values, 1);
  }
  if (gl_GlobalInvocationID == uvec3(0)) {
    atomicAdd(dispatches, increment);
  }
}
