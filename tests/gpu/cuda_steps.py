"""The steps of run.py that need only CUDA. What a step returns is shown beside its result."""

import json
import shutil
from pathlib import Path

from step import MS, Skipped, codes, expect, expect_timed

SOURCES = Path(__file__).resolve().parents[2]


def compile_programs(step):
    """Only where the build was made without nvcc."""
    build = step.setup.build
    if step.setup.checks.exists():
        return "they were built beforehand"
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    expect(nvcc, f"there is neither {step.setup.checks} nor nvcc to build it")
    for name, sources in (
        ("cuda_checks", ["tests/gpu/cuda_checks.cpp", "tests/gpu/device_runtime.cu"]),
        ("example_bench_cuda", ["examples/bench_cuda.cu"]),
    ):
        libraries = ["-lkernlap_bench"] * name.startswith("example") + ["-lkernlap"]
        step.run(
            *[nvcc, "-std=c++20", "-arch=compute_75", f"-I{SOURCES}/include"],
            *[SOURCES / source for source in sources],
            *[f"-L{build}/lib", *libraries, "-o", build / "bin" / name],
            *["-Xlinker", f"-rpath,$ORIGIN/../lib,-rpath-link,{build}/lib"],
        )
    return "with this machine's nvcc"


def libraries_load(step):
    build = step.setup.build
    files = [step.kernlap, step.setup.checks, *build.glob("bin/example_bench_cuda")]
    files += [*build.glob("lib/libkernlap*.so"), *build.glob("lib/lib*cupti_*.so")]
    missing = {line.strip() for line in step.run("ldd", *files).splitlines() if "not found" in line}
    expect(not missing, ", ".join(sorted(missing)))
    return f"{len(files)} files"


def probe(step):
    step.run(step.setup.checks, "probe", statuses=(0, 77))
    if step.last_status == 77:
        raise Skipped("there is no CUDA device")
    step.setup.has_device = True


def doctor(step):
    if shutil.which("nvidia-smi"):
        step.run("nvidia-smi")
    said = " ".join(step.run(step.kernlap, "doctor").split())
    expect("ok: CUPTI version" in said and "CUDA kernels are not" not in said, "CUPTI is unusable")


def expect_100_of_a_millisecond(report):
    expect_timed(report, 100)
    (row,) = report["kernels"]
    expect(row["name"] == "spin(unsigned long long)", f"the name is {row['name']}")
    expect(0.99 * MS < row["median_ns"] < 1.02 * MS, f"1 ms reads as {row['median_ns']} ns")
    return f"1 ms reads as {row['median_ns']} ns"


def known_kernel(step):
    report = step.profile("known", step.setup.checks, "known")
    step.log_cupti(step.setup.checks, "known")
    unexpected = codes(report["warnings"]) - {"cupti_untested"}
    expect(not unexpected, f"it warns of {unexpected}")
    return expect_100_of_a_millisecond(report)


def streams_overlap(step):
    busy_ns = step.profile("streams", step.setup.checks, "streams")["time"]["kernels_ns"]
    expect(100 * MS <= busy_ns < 190 * MS, f"two streams of 100 ms took {busy_ns} ns")


def graph_replays(step):
    expect_timed(step.profile("graph", step.setup.checks, "graph"), 15)


def pageable_memory(step):
    for name, is_a_finding in (("pageable", True), ("pinned", False)):
        findings = codes(step.profile(name, step.setup.checks, name)["findings"])
        expect(("pageable_memory" in findings) == is_a_finding, f"{name} memory gives {findings}")


def many_launches(step):
    count = 50_000 if step.setup.is_stand_in else 5_000_000
    report = step.profile("many", step.setup.checks, "loop", count, 0)
    (step.folder / "many.klap").unlink()  # it is too large to carry home
    expect_timed(report, count + 100)


def blocking_reads(step):
    report = step.profile("reads", step.setup.checks, "reads")
    waited_ns = sum(row["total_ns"] for row in report["waits"] if "Memcpy" in row["name"])
    without_kernels_ns = report["time"]["wall_ns"] - report["time"]["kernels_ns"]
    gains = [it["gain_ns"] for it in report["findings"] if it["code"] == "tiny_transfers"]
    expect(sum(gains) <= without_kernels_ns, "it takes the kernels' time for the transfers' cost")
    expect(waited_ns > 250 * MS, f"the reads wait for 500 ms of kernels, but show {waited_ns} ns")


def device_reset(step):
    expect_timed(step.profile("reset", step.setup.checks, "reset"), 100)


def killed(step):
    report = step.profile("killed", step.setup.checks, "killed", statuses=(137,))
    return expect_100_of_a_millisecond(report)


def carried_cupti(step):
    cupti = step.setup.build / "cupti/libcupti.so.13"
    if not cupti.exists():
        raise Skipped("only the kit carries a CUPTI")
    env = {"KERNLAP_CUPTI": cupti}
    return expect_100_of_a_millisecond(step.profile("known", step.setup.checks, "known", env=env))


def latency_stamps(step):
    env = {"KERNLAP_CUDA_LATENCY_STAMPS": 1}
    expect_timed(step.profile("stamps", step.setup.checks, "known", env=env), 100)
    header, *lines = step.run(
        step.kernlap, "export", "stamps.klap", "--format", "csv", "-o", "-"
    ).splitlines()
    column = header.split(",").index("submit_ns")
    stamped = sum(line.split(",")[column] != "" for line in lines if "spin" in line)
    expect(stamped > 0, "no kernel has a time of submission")
    return f"{stamped} of 100 kernels have them"


def cost(step):
    """Seconds of the same loop in three ways, taking turns; each is the least of its rounds."""
    bare_client = {"CUDA_INJECTION64_PATH": step.setup.build / "lib/libbare_cupti_client.so"}
    rounds, scale = (1, 50) if step.setup.is_stand_in else (5, 1)
    figures = []
    for count, ns in ((200_000 // scale, 0), (5000 // scale, 100_000)):
        loop = [step.setup.checks, "loop", count, ns]
        ways = [(loop, None), (loop, bare_client), ([*step.under_kernlap("cost"), *loop], None)]
        times = [[float(step.run(*it, env=env)) for it, env in ways] for _ in range(rounds)]
        alone, bare, ours = (min(column) for column in zip(*times, strict=True))
        figures.append(
            f"kernels of {ns} ns: {ours / alone:.3f} of alone, {ours / bare:.3f} of a bare client"
        )
    return "; ".join(figures)


def timers_and_markers(step):
    timer, forwards, backwards, was_ready = map(int, step.run(step.setup.checks, "timers").split())
    # The stand-in's events are stamped by a thread that other work may delay.
    most_ns = 60 * MS if step.setup.is_stand_in else 10.2 * MS
    expect(9.99 * MS <= forwards <= timer < most_ns, f"10 ms read as {forwards} and {timer} ns")
    expect(backwards == -forwards, f"backwards it reads as {backwards} ns")
    expect(step.setup.is_stand_in or not was_ready, "a marker was ready before its work had ended")


def late_recorder(step):
    step.run(step.setup.checks, "late")
    return expect_100_of_a_millisecond(step.report("late"))


def kernel_instrument(step):
    launches = int(step.run(step.setup.checks, "instrument"))
    expect(launches == 10, f"it has {launches} of 10 launches")


def harness(step):
    if step.setup.is_stand_in:
        raise Skipped("its kernels need a GPU")
    text = step.run(step.setup.build / "bin/example_bench_cuda", "--format", "json")
    rows = json.loads(text)["benchmarks"]
    expect(rows and all(0 < row["real_time"] < row["host_ns"] for row in rows), "see its log")


def opencl(step):
    vendors = Path("/etc/OpenCL/vendors/nvidia.icd")
    if not vendors.exists() or step.setup.is_stand_in:
        raise Skipped("NVIDIA's OpenCL driver is not installed")
    env = {"OCL_ICD_VENDORS": vendors}
    launches = step.profile("heat", step.setup.build / "bin/example_heat", env=env)["launches"]
    expect(launches["seen"] == launches["timed"] > 0, str(launches))
