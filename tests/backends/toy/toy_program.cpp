// Launches three kernels of 200 items on lane 0, and one of 500 items on lane 1.
#include "toy_api.hpp"

int main() {
  const ToyLaunch blur{.kernel = "blur", .lane = 0, .items = 200};
  const ToyLaunch sharpen{.kernel = "sharpen", .lane = 1, .items = 500};
  for (int round = 0; round < 3; ++round) {
    toy_launch(&blur);
  }
  toy_launch(&sharpen);
}
