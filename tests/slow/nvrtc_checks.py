"""A .cu file is built by the real NVRTC, without a GPU. scripts/test.sh nvrtc runs this."""

import json
import os
import subprocess
from pathlib import Path

KERNLAP = (
    Path(__file__).parents[2] / os.environ.get("KERNLAP_BUILD_DIR", "build/dev") / "bin/kernlap"
)
SOURCE = """
#include "real.h"
// __global__ void in_a_comment(int n);
namespace kernels {
template <int Tile>
__global__ void __launch_bounds__(Tile * 2) scale(
    const Real* __restrict__ in, /* the result, */ float4 out[], unsigned long long n, bool on = true) {
  static_assert(Tile != 3, "three is no tile");
  out[threadIdx.x].x = on ? in[n] : 0;
}
}
"""


def build(folder, *words):
    (folder / "real.h").write_text("using Real = double;")
    (folder / "k.cu").write_text(SOURCE)
    command = [KERNLAP, "bench", folder / "k.cu", "--global", "64", "--build-only", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_names_come_from_the_source_and_types_from_the_compiler(tmp_path):
    result = build(tmp_path, "--kernel", "kernels::scale<8>")
    assert "the kernel takes (double* in, float4* out, ulong n, uchar on)" in result.stderr


def test_each_instance_of_a_template_builds_or_fails_alone(tmp_path):
    words = ["--kernel", "kernels::scale<TILE>", "-D", "TILE=3,4", "--arg", "n=0", "--arg", "on=1"]
    result = build(tmp_path, *words, "--format", "json")
    refused, built = json.loads(result.stdout)["benchmarks"]
    assert "k.cu(8): error" in refused["error_message"]
    assert "three is no tile" in refused["build_log"]
    assert (built["skip_message"], result.returncode) == ("it builds, and was not run", 1)
