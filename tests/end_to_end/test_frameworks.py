"""Kokkos, OpenMP offload and SYCL give their kernels the names that their users know."""

import re
import sys
from collections import Counter

import pytest
from harness import BUILD, ROOT, execute, require
from hip_harness import hip_script, profile_beside_alone, stand_in

KOKKOS_PROGRAM = BUILD / "bin/kokkos_program"
USERS_TOOL = BUILD / "lib/libusers_kokkos_tool.so"
OFFLOAD_SOURCE = ROOT / "tests/backends/frameworks/offload_program.c"
needs_kokkos = pytest.mark.skipif(not KOKKOS_PROGRAM.exists(), reason="built without Kokkos")

KOKKOS_ZONES = {
    "solve": 1,
    "relax": 7,
    "norm": 3,
    "prefix": 1,
    "output": 1,
    "deep_copy(values, sums)": 1,
}


def zone_counts(trace):
    """Apart from the kernels that Kokkos launches for itself."""
    names = (row["name"] for row in trace.rows("range") if row["status"] == "timed")
    return Counter(name for name in names if not name.startswith("Kokkos::"))


@needs_kokkos
def test_kokkos_labels_are_zones_and_cost_no_fence(profile):
    run = profile_beside_alone(profile, KOKKOS_PROGRAM, env={})
    assert "fences around kernels: 0" in run.stdout
    assert zone_counts(run.trace) == KOKKOS_ZONES
    assert re.search(r"relax +7 ", run.stderr)
    assert "No kernel was launched" not in run.stderr
    assert run.trace.report["instants"] == [{"name": "done", "count": 1}]


@needs_kokkos
def test_the_users_kokkos_tool_works_as_it_does_alone(profile):
    run = profile_beside_alone(profile, KOKKOS_PROGRAM, env={"KOKKOS_PROFILE_LIBRARY": USERS_TOOL})
    assert "fences around kernels: 14" in run.stdout
    assert "the tool saw 10 begin, 10 end, 3 allocations" in run.stdout
    assert zone_counts(run.trace) == KOKKOS_ZONES
    assert "range_never_began" not in run.trace.warnings


@needs_kokkos
@pytest.mark.parametrize("variable", ["KOKKOS_PROFILE_LIBRARY", "KOKKOS_TOOLS_LIBS"])
def test_a_kokkos_tool_that_a_job_script_sets_works_too(profile, variable):
    run = profile("env", f"{variable}={USERS_TOOL}", KOKKOS_PROGRAM)
    assert "the tool saw 10 begin, 10 end, 3 allocations" in run.stdout
    assert zone_counts(run.trace) == KOKKOS_ZONES


@needs_kokkos
@pytest.mark.parametrize("variable", ["KOKKOS_PROFILE_LIBRARY", "KOKKOS_TOOLS_LIBS"])
def test_a_job_script_may_also_set_the_tool_of_a_static_kokkos(profile, variable):
    source = ROOT / "tests/backends/frameworks/static_kokkos.c"
    assert execute(require("gcc"), source, "-o", "static").returncode == 0
    run = profile("env", f"{variable}={USERS_TOOL}", "./static")
    assert "the tool saw 1 begin, 1 end" in run.stdout
    assert zone_counts(run.trace) == {"relax": 1}


@needs_kokkos
def test_a_kokkos_tool_on_the_command_line_keeps_its_place(profile):
    option = f"--kokkos-tools-library={USERS_TOOL}"
    run = profile_beside_alone(profile, KOKKOS_PROGRAM, option, env={})
    assert ("the tool saw 10" in run.stdout, "other_tool" in run.trace.warnings) == (True, True)


@needs_kokkos
def test_unbalanced_kokkos_regions_and_a_missing_tool_are_reported(profile):
    trace = profile(KOKKOS_PROGRAM, env={"UNBALANCED": 1, "KOKKOS_TOOLS_LIBS": "/no/tool.so"}).trace
    assert zone_counts(trace) == KOKKOS_ZONES
    assert {"range_never_began", "range_never_ended", "kokkos_tool_failed"} <= trace.warnings


def test_a_device_kernel_of_kokkos_takes_its_label_and_a_librarys_keeps_its_name(profile):
    text = """
        tool = CDLL(os.environ['KOKKOS_TOOLS_LIBS'])
        tool.kokkosp_init_library(0, c_uint64(20211015), 0, None)
        generic = kernel('_ZN6Kokkos4Impl32hip_parallel_launch_local_memoryI4AxpyEEvT_')
        for label in (b'axpy', b'axpy', b'scale'):
            tool.kokkosp_begin_parallel_for(label, 0, byref(c_uint64()))
            launch(generic, 400); launch(kernel('rocblas_gemm'))
            tool.kokkosp_end_parallel_for(c_uint64())
        tool.kokkosp_push_profile_region(b'region'); launch(generic)
        tool.kokkosp_pop_profile_region(); sync()
    """
    run = profile(*hip_script(text), env=stand_in())
    unlabelled = "void Kokkos::Impl::hip_parallel_launch_local_memory<Axpy>(Axpy)"
    assert run.trace.counts == {"axpy": 2, "scale": 1, "rocblas_gemm": 3, unlabelled: 1}
    assert run.trace.kernel("axpy")["total_ns"] == 800


def compile_offloading(folder, compiler, *options):
    program = folder / "offload"
    result = execute(require(compiler), "-fopenmp", *options, OFFLOAD_SOURCE, "-o", program)
    assert result.returncode == 0, result.stderr
    return program


LLVM_LIBRARIES = {"LD_LIBRARY_PATH": "/usr/lib/llvm-19/lib"}
ON_THE_HOST = "-fopenmp-targets=x86_64-pc-linux-gnu"


@pytest.fixture(scope="module")
def clang_program(tmp_path_factory):
    return compile_offloading(tmp_path_factory.mktemp("clang"), "clang-19", "-g", ON_THE_HOST)


def test_target_regions_and_data_moves_are_named_by_function_and_line(profile, clang_program):
    lines = OFFLOAD_SOURCE.read_text().splitlines()
    relax, enter, total, leave = (at for at, text in enumerate(lines, 1) if "#pragma" in text)
    trace = profile_beside_alone(profile, clang_program, env=LLVM_LIBRARIES).trace
    assert trace.counts == {f"target relax:{relax}": 5, f"target main:{total}": 1}
    assert trace.launches == {"timed": 6}
    assert {row["backend"] for row in trace.report["kernels"]} == {"openmp"}
    assert [(row["name"], row["bytes"]) for row in trace.rows("transfer")] == [
        (f"copy to device main:{enter}", 32768),
        (f"copy to device main:{total}", 8),
        (f"copy to host main:{total}", 8),
        (f"copy to host main:{leave}", 32768),
    ]
    assert zone_counts(trace)[f"target enter data main:{enter}"] == 1
    assert trace.warnings == set()


def test_data_constructs_keep_their_lines_in_optimised_code(profile, tmp_path):
    source, program = tmp_path / "moves.c", tmp_path / "moves"
    source.write_text("""int main(void) {
      int values[9] = {0};
      #pragma omp target data map(tofrom : values)
      {
        #pragma omp target update to(values) nowait
        #pragma omp taskwait
        #pragma omp target
        values[0] = 1;
      }
    }""")
    options = ["-fopenmp", ON_THE_HOST, "-g", "-O2"]
    result = execute(require("clang-19"), *options, source, "-o", program)
    assert result.returncode == 0, result.stderr
    trace = profile(program, env=LLVM_LIBRARIES).trace
    assert sorted(row["name"] for row in trace.rows("transfer")) == [
        "copy to device main:3",
        "copy to device main:5",
        "copy to host main:3",
    ]


def test_without_debug_information_a_region_has_its_function_and_address(profile, tmp_path):
    program = compile_offloading(tmp_path, "clang-19", ON_THE_HOST)
    counts = profile(program, env=LLVM_LIBRARIES).trace.counts
    assert {re.sub("0x[0-9a-f]+", "", name): count for name, count in counts.items()} == {
        "target relax@": 5,
        "target main@": 1,
    }


@pytest.mark.parametrize("env", [{"OMP_TOOL": "disabled"}, {"OMP_TOOL_LIBRARIES": "/a/tool.so"}])
def test_a_runtime_that_does_not_start_the_agent_is_reported(profile, clang_program, env):
    trace = profile(clang_program, env=LLVM_LIBRARIES | env).trace
    assert (trace.counts, "openmp_not_captured" in trace.warnings) == ({}, True)


def test_with_gccs_runtime_the_report_says_why_nothing_came(profile, tmp_path):
    program = compile_offloading(tmp_path, "gcc", "-foffload=disable")
    warnings = profile_beside_alone(profile, program, env={}).trace.report["warnings"]
    assert any("libgomp" in it["message"] for it in warnings if it["code"] == "openmp_not_captured")


def test_a_program_that_does_not_offload_gets_no_warning(profile):
    run = profile(sys.executable, "-S", "-c", "import ctypes; ctypes.CDLL('libgomp.so.1')")
    assert run.trace.warnings == {"no_kernels"}


def test_on_a_gpu_a_target_region_is_counted_once_and_never_by_its_launch(profile):
    text = """
        CDLL('libomptarget.so')
        callbacks = {}
        set_callback = CFUNCTYPE(c_int, c_int, c_void_p)(lambda at, it: callbacks.update({at: it}) or 5)
        lookup = CFUNCTYPE(c_void_p, c_char_p)(lambda name: cast(set_callback, c_void_p).value)
        start = CDLL(os.environ['OMP_TOOL_LIBRARIES']).ompt_start_tool
        start.restype = POINTER(c_void_p)
        CFUNCTYPE(c_int, c_void_p, c_int, c_void_p)(start(0, None)[0])(lookup, 1, None)
        def call(event, *arguments): CFUNCTYPE(None)(callbacks[event])(*arguments)
        call(12, 0, b'gfx942', None, None, None)
        for is_recorded in (True, True, False):
            call(33, 1, 1, 0, None, None, None, hip.hipFree); call(35, 1, None, None, 1)
            if is_recorded: launch(kernel('__omp_offloading_fd02_1a2b_main_l12'), 900)
            call(35, 2, None, None, 1); call(33, 1, 2, 0, None, None, None, hip.hipFree)
        sync()
    """
    env = stand_in()
    env["LD_LIBRARY_PATH"] = f"{env['LD_LIBRARY_PATH']}:{LLVM_LIBRARIES['LD_LIBRARY_PATH']}"
    trace = profile(*hip_script(text), env=env).trace
    (row,) = trace.report["kernels"]
    assert (row["backend"], row["count"], row["total_ns"]) == ("hip", 2, 1800)
    assert zone_counts(trace) == {row["name"]: 3}
    assert trace.warnings == {"openmp_not_timed"}


def test_a_sycl_kernel_is_named_by_its_type(profile):
    text = "launch(kernel('_ZTSZ4mainE7add_one')); sync()"
    assert profile(*hip_script(text), env=stand_in()).trace.counts == {"main::add_one": 1}
