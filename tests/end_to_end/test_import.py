"""Other profilers' traces, through every command that reads one."""

import gzip
import json
from pathlib import Path

import pytest
from foreign_traces import (
    ALL_REDUCE,
    GEMM,
    call,
    database,
    event,
    global_id,
    kernel,
    nsight_call,
    nsight_kernel,
    nsight_range,
    nsight_work,
    pytorch_json,
    samples,
    string_ids,
)
from harness import BUILD, KERNLAP, Trace, execute, kernlap
from replay import assert_replay_equals_import

SAMPLES = samples()


def written(content, name="trace"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    return Trace(name)


def folder_of(files, name="run"):
    for file, content in files.items():
        written(content, f"{name}/{file}")
    return Trace(name)


def pytorch(*events, **members):
    return written(pytorch_json(list(events), **members))


def ranges_of_kernels(trace):
    return {row["name"]: row["range"] for row in trace.rows("kernel")}


def assert_holds_the_sample(trace):
    assert {row["name"]: row["total_ns"] for row in trace.report["kernels"]} == {
        GEMM: 12_003,
        ALL_REDUCE: 10_000,
    }
    (copy,) = trace.report["transfers"]
    assert (copy["direction"], copy["total_ns"]) == ("to_device", 2_500)
    (device,) = trace.report["devices"]
    assert (device["busy_ns"], device["exposed_communication_ns"]) == (22_503, 8_000)
    assert trace.report["complete"]
    assert trace.warnings == set()


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_work_with_its_calls_and_ranges(name):
    trace = folder_of(SAMPLES[name])
    assert_holds_the_sample(trace)
    first, second, collective = trace.rows("kernel")
    assert [first["range"], second["range"], collective["range"]] == ["layer", "layer", None]
    assert first["start_ns"] - first["call_begin_ns"] == 8_001
    assert trace.kernel(GEMM)["sizes"][0]["global"] == [512, 2, 1]
    assert (first["registers"], first["shared_bytes"]) == ("40", "1024")
    assert trace.kernel(GEMM)["backend"] == ("hip" if name.startswith("roc") else "cuda")
    if not name.startswith("x"):
        (device,) = trace.report["devices"]
        assert (device["name"], device["compute_units"]) == ("Some GPU", 80)


@pytest.mark.parametrize("name", [name for name, files in SAMPLES.items() if len(files) == 1])
def test_a_format_is_told_by_content_also_when_packed_and_piped(name):
    (content,) = SAMPLES[name].values()
    # Parallel packers write several members.
    assert_holds_the_sample(written(gzip.compress(content[:99]) + gzip.compress(content[99:])))
    piped = execute("sh", "-c", f"cat trace | '{KERNLAP}' report /dev/stdin --format json")
    assert json.loads(piped.stdout)["launches"]["timed"] == 3


@pytest.mark.parametrize("name", ["pytorch", "rocprof_csv"])
def test_import_converts_once(name):
    kernlap("import", folder_of(SAMPLES[name]).path, "-o", "out.klap")
    assert Path("out.klap").is_file()
    assert_holds_the_sample(Trace("out.klap"))


@pytest.mark.parametrize("name", ["pytorch", "nsight"])
def test_a_replay_through_cupti_equals_the_import(name, tmp_path):
    ((file, content),) = SAMPLES[name].items()
    assert_replay_equals_import(written(content, file).path, tmp_path)


def test_nanoseconds_since_1970_are_exact():
    text = pytorch_json([kernel("k", "@1", "@2", 1), kernel("k", "@3", 1e-3, 2)])
    for mark, number in {
        1: "1712195495521130.028",
        2: "0.003",
        3: "1.712195495521130129e15",
    }.items():
        text = text.replace(b'"@%d"' % mark, number.encode())
    trace = written(text)
    times = [(row["start_ns"], row["duration_ns"]) for row in trace.rows("kernel")]
    assert times == [(1712195495521130028, 3), (1712195495521130129, 1)]


def test_the_layout_of_2020():
    events = [
        event("Operator", "ProfilerStep#1", 10, 50, tid="5"),
        event(
            "Operator", "aten::mm", 11, 5, tid="5", Call_stack="/a/lib.py(2): f;/a/x.py(9): main"
        ),
        event("Runtime", "cudaLaunchKernel", 12, 1, tid="5", correlation=3),
        event("Kernel", "k", 20, 0, tid="stream 7", device=0, correlation=3),
    ]
    trace = written(json.dumps(events).encode())
    assert trace.launches == {"timed": 1}
    assert ranges_of_kernels(trace) == {"k": "ProfilerStep#1/aten::mm"}
    (site,) = trace.report["call_sites"]
    assert (site["function"], site["file"], site["line"]) == ("f", "/a/lib.py", 2)


def test_a_backward_pass_belongs_to_the_range_in_which_the_main_thread_waits():
    trace = pytorch(
        event("user_annotation", "ProfilerStep#4", 0, 100),
        event("user_annotation", "backward", 10, 50),
        event("cpu_op", "autograd::engine", 20, 5, tid=6),
        *(call(21, 1, tid=6), kernel("gradient", 30, 1, 1)),
        *(call(25, 2, tid=9), kernel("prefetch", 40, 1, 2)),
        *(call(101, 3, tid=9), kernel("later", 110, 1, 3)),
    )
    assert ranges_of_kernels(trace) == {
        "gradient": "ProfilerStep#4/backward/autograd::engine",
        "prefetch": "ProfilerStep#4",
        "later": None,
    }
    own_ns = {row["name"]: row["self_ns"] for row in trace.report["ranges"]}
    assert own_ns == {"ProfilerStep#4": 50_000, "backward": 50_000, "autograd::engine": 5000}


def test_a_call_that_crosses_the_end_of_its_operator_by_a_rounding_is_inside():
    trace = pytorch(
        *(event("cpu_op", "a::first", 10, 10), call(15, 1, duration_us=6), kernel("k1", 30, 1, 1)),
        *(event("cpu_op", "a::second", 30, 10), call(40, 2), kernel("k2", 50, 1, 2)),
    )
    assert ranges_of_kernels(trace) == {"k1": "a::first", "k2": None}


def test_an_operator_within_itself_counts_once():
    trace = pytorch(
        *(event("cpu_op", "aten::copy_", 10, 20), event("cpu_op", "aten::copy_", 11, 18)),
        *(call(15, 1), kernel("k", 30, 1, 1)),
    )
    (row,) = trace.report["operators"]
    assert (row["count"], row["total_ns"], row["device_ns"]) == (1, 20_000, 1000)


def test_the_call_site_is_the_innermost_frame_of_the_user():
    frames = ["train.py(3): main", "model.py(41): forward", "torch/nn/x.py(7): f", "<built-in g>"]
    trace = pytorch(
        *(event("python_function", name, 1 + at, 50 - 2 * at) for at, name in enumerate(frames)),
        *(call(10, 1), kernel("k", 20, 3, 1)),
    )
    (site,) = trace.report["call_sites"]
    assert (site["function"], site["file"], site["line"]) == ("forward", "model.py", 41)
    assert (site["count"], site["total_ns"], len(site["stack"])) == (1, 3000, 4)


def test_a_kernel_without_a_stack_is_not_credited_to_another_call_site():
    trace = pytorch(
        event("python_function", "model.py(41): forward", 1, 15),
        *(call(10, 1), kernel("k", 20, 3, 1)),
        *(call(25, 2, tid=6), kernel("k", 30, 5, 2)),
        kernel("k", 40, 7, 3),
    )
    sites = {
        site["function"]: (site["count"], site["total_ns"], site["estimated"])
        for site in trace.report["call_sites"]
    }
    assert sites == {"forward": (1, 3000, False), "(unknown)": (2, 12_000, False)}


def test_a_graph_is_one_call_and_overlap_on_a_stream_is_not_suspect():
    nodes = [kernel("node", 10 + 2 * index, 3, 1) for index in range(3)]
    trace = pytorch(call(1, 1, "hipGraphLaunch", 4), *nodes)
    assert (trace.launches, trace.warnings) == ({"timed": 3}, set())
    assert trace.report["devices"][0]["busy_ns"] == 7000
    (launch,) = trace.report["calls"]
    assert (launch["name"], launch["count"], launch["total_ns"]) == ("hipGraphLaunch", 1, 4000)
    assert trace.kernel("node")["backend"] == "hip"


def test_a_large_copy_from_pageable_memory_makes_its_call_a_wait():
    def copy(start_us, correlation, size):
        name = "Memcpy HtoD (Pageable -> Device)"
        return kernel(name, start_us, 5, correlation, category="gpu_memcpy", bytes=size)

    trace = pytorch(
        *(call(1, 1, "cudaMemcpyAsync", 30), copy(20, 1, 2**20)),
        *(call(40, 2, "cudaMemcpyAsync", 3), copy(42, 2, 16)),
        call(50, 3, "cudaStreamSynchronize", 7),
    )
    assert trace.report["transfers"][0]["name"] == "copy to device (pageable)"
    waits = {row["name"]: row["total_ns"] for row in trace.report["waits"]}
    assert waits == {"cudaMemcpyAsync": 30_000, "cudaStreamSynchronize": 7_000}


def dependencies_of(trace):
    kernlap("import", trace.path, "-o", "out.klap")
    return execute(BUILD / "bin" / "list_dependencies", "out.klap").stdout.splitlines()


def test_waits_for_events_and_streams_become_dependencies():
    def wait(correlation, stream, **more):
        details = {"correlation": correlation, "stream": stream, "device": 0, **more}
        return event("cuda_sync", "", 1, 1) | {"args": details}

    trace = pytorch(
        *(call(1, 1), kernel("producer", 10, 20, 1)),
        call(3, 2, "cudaEventRecord"),
        *(call(5, 3), kernel("not_awaited", 30, 5, 3)),
        call(7, 4, "cudaStreamWaitEvent"),
        wait(4, 8, wait_on_stream=7, wait_on_cuda_event_record_corr_id=2),
        *(call(9, 5), kernel("consumer", 31, 5, 5, stream=8)),
        *(call(11, 6, "cudaStreamSynchronize", 30), wait(6, 8)),
    )
    assert dependencies_of(trace) == [
        "event point1 producer",
        "barrier consumer point1",
        "host_wait cudaStreamSynchronize consumer",
    ]


def test_what_is_odd_is_counted_and_said():
    trace = pytorch(
        kernel("no_launch", 10, 2_000_000, 1),
        *(kernel("early", 20, 1, 2), call(25, 2)),
        *(kernel("reversed", 30, -1, 3), call(26, 3)),
        *(kernel("unmeasured", 0, 0, 4), call(27, 4)),
    )
    assert trace.launches == {"timed": 2, "suspect": 2}
    messages = {warning["code"]: warning["message"] for warning in trace.report["warnings"]}
    assert "1 of 4 kernels" in messages["kernels_without_launch"]
    assert "by up to 5.00µs" in messages["clocks_disagree"]
    assert "1 command overlaps" in messages["long_overlap"]
    assert trace.rows("kernel", "early")[0]["call_begin_ns"] == 25_000


def test_a_file_without_kernels_says_so_once():
    (warning,) = pytorch(event("cpu_op", "aten::add", 1, 1, External_id=1)).report["warnings"]
    assert warning["code"] == "no_kernels"
    assert "the file holds no kernels" in warning["message"]


def rank_files():
    def rank(number, base_ns):
        events = [call(1, 1), kernel("k", 10, 1 + number, 1)]
        info = {"rank": number, "world_size": 2}
        return pytorch_json(events, distributedInfo=info, baseTimeNanoseconds=base_ns)

    return {
        "a.json": rank(0, 10**18 + 5000),
        "b.json.gz": gzip.compress(rank(1, 10**18)),
        "config.json": b'{"batch": 8}',
    }


def test_a_folder_of_ranks_is_one_run_on_one_axis_also_when_converted():
    direct = folder_of(rank_files())
    kernlap("import", "run", "-o", "job.klap")
    for trace in (direct, Trace("job.klap")):
        starts = {row["rank"]: row["start_ns"] for row in trace.rows("kernel")}
        assert starts == {"0": 10**18 + 15_000, "1": 10**18 + 10_000}
        assert [device["busy_ns"] for device in trace.report["devices"]] == [1000, 2000]
    assert "new or empty" in kernlap("import", "run", "-o", "job.klap", status=2).stderr


def test_a_folder_is_read_in_one_format():
    assert_holds_the_sample(folder_of(SAMPLES["xplane"] | SAMPLES["xla_json"]))
    kernlap("import", pytorch(kernel("own", 1, 1, 1)).path, "-o", "run/own.klap")
    assert Trace("run").counts == {"own": 1}


def test_a_csv_file_that_is_named_alone_is_read_alone():
    folder_of(SAMPLES["rocprof_csv"])
    trace = Trace("run/5_kernel_trace.csv")
    assert (trace.launches, trace.report["transfers"]) == ({"timed": 3}, [])
    assert trace.report["devices"][0]["name"] == "Some GPU"


def test_nsight_joins_within_each_process_and_names_ranges_without_their_ids():
    tables = {
        "StringIds": string_ids("a", "b", "cudaLaunchKernel_v7000"),
        "CUPTI_ACTIVITY_KIND_KERNEL": [
            nsight_kernel(1, 0, 9000, 10, pid=5),
            nsight_kernel(1, 1, 9000, 10, pid=6, deviceId=0),
        ],
        "CUPTI_ACTIVITY_KIND_RUNTIME": [nsight_call(1, 2, 2000, pid) for pid in (5, 6)],
        "NVTX_EVENTS": [
            nsight_range("aten::mm, seq = 4, op_id = 77", 1000, 3000, pid=5),
            nsight_range("Thunk:#hlo_op=dot#", 1000, 3000, pid=6),
        ],
        "TARGET_INFO_GPU": [{"id": 0, "name": "first"}, {"id": 1, "name": "second"}],
        "TARGET_INFO_CUDA_DEVICE": [{"gpuId": 1, "cudaId": 0, "pid": 6}],
    }
    trace = written(database(tables))
    assert ranges_of_kernels(trace) == {"a": "aten::mm", "b": "Thunk"}
    assert {row["call"] for row in trace.rows("kernel")} == {"cudaLaunchKernel"}
    assert [trace.kernel(name)["device"] for name in "ab"] == ["first", "second"]


def test_a_graph_that_nsight_timed_as_a_whole_keeps_the_device_busy():
    graph = nsight_work(1, 1000, 700, graphId=3, globalPid=global_id(5))
    trace = written(
        database({"StringIds": string_ids(""), "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": [graph]})
    )
    assert trace.kernel("CUDA graph 3")["total_ns"] == 700
    assert "whole_graphs" in trace.warnings


def test_a_database_that_is_cut_in_its_last_page_is_incomplete():
    tables = {
        "StringIds": string_ids("a"),
        "CUPTI_ACTIVITY_KIND_KERNEL": [nsight_kernel(1, 0, 9000, 10, pid=5)],
        "UNREAD": [{"id": 1}] * 300,
    }
    assert written(database(tables)[:-1]).report["complete"] is False


def test_a_database_is_left_as_it_is():
    content = SAMPLES["nsight"]["report.sqlite"]
    # These two bytes ask for a write-ahead log, for which SQLite would make files.
    content = content[:18] + b"\2\2" + content[20:]
    assert_holds_the_sample(written(content, "odd ?#%/a.sqlite"))
    assert [path.read_bytes() for path in Path("odd ?#%").iterdir()] == [content]
