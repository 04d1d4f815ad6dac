// A slow program for docs/first-steps.md. It darkens the corners of each frame of a video.
//   vignette          computes the same mask again for every frame
//   vignette fixed    computes it once
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <cmath>
#include <string>

#include "opencl_device.hpp"

namespace {

constexpr std::size_t side = 1024;
constexpr std::size_t pixels = side * side;

constexpr const char* source = R"(
  kernel void darken(global float* image, global const float* mask) {
    size_t at = get_global_id(0);
    image[at] = sqrt(image[at] * mask[at]);
  })";

/// How much light each pixel keeps: all of it in the middle, and less towards the corners.
std::vector<float> make_mask() {
  std::vector<float> mask(pixels);
  for (std::size_t at = 0; at < pixels; ++at) {
    const std::size_t row = at / side;
    const double x = (static_cast<double>(at % side) / side) - 0.5;
    const double y = (static_cast<double>(row) / side) - 0.5;
    mask[at] = static_cast<float>(std::pow(std::cos(std::hypot(x, y)), 4));
  }
  return mask;
}

void upload(cl_command_queue queue, cl_mem buffer, const std::vector<float>& values) {
  example::check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(float),
                                      values.data(), 0, nullptr, nullptr),
                 "uploading");
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_fixed = argc > 1 && std::string(argv[1]) == "fixed";
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel darken = device.kernel(source, "darken");
  cl_mem mask = device.floats(pixels);
  example::set_arguments(darken, device.floats(pixels), mask);

  for (int frame = 0; frame < 20; ++frame) {
    if (frame == 0 || !is_fixed) {
      upload(queue, mask, make_mask());
    }
    example::launch(queue, darken, pixels);
  }
  example::check(clFinish(queue), "clFinish");
}
