"""kernlap as part of another project's build. scripts/test.sh subproject runs this."""

import subprocess
from pathlib import Path

from harness import POCL, ROOT
from test_library import output_of

PARENT = f"""
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
foreach(name zstd nlohmann_json xxhash) # as a parent that builds these itself has
  add_library(${{name}} INTERFACE)
endforeach()
include(FetchContent)
FetchContent_Declare(kernlap GIT_REPOSITORY file://{ROOT} GIT_TAG HEAD)
FetchContent_MakeAvailable(kernlap)
add_executable(app {ROOT}/examples/zones.cpp)
target_link_libraries(app kernlap::kernlap OpenCL)
"""


def test_fetch_content_builds_only_the_library_and_leaves_the_flags_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("CMakeLists.txt").write_text(PARENT)
    output_of("cmake", "-B", "out", "-G", "Ninja")
    command = output_of(
        "ninja",
        "-C",
        "out",
        "-t",
        "commands",
        "-s",
        "CMakeFiles/app.dir" + str(ROOT / "examples/zones.cpp.o"),
    )
    assert [word for word in command.split() if word.startswith(("-W", "-O", "-f", "-D"))] == []
    subprocess.run(["cmake", "--build", "out", "--parallel", "2"], check=True)
    assert list(Path("out").glob("**/bin/kernlap")) == []
    # Two layers with a zone inside each, and the started range by itself and within both of those.
    assert output_of("out/app", env=POCL).count("ns on the device") == 7
