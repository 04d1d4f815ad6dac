"""Broken traces of other profilers give all that they hold, and other files a clear refusal."""

import gzip
import json

import pytest
from foreign_traces import call, database, kernel, nsight_kernel, pytorch_json, string_ids
from harness import Trace, kernlap
from test_import import SAMPLES, written

KERNEL_CSV = SAMPLES["rocprof_csv"]["5_kernel_trace.csv"]


def launches(count):
    """The kernels are named k0, k1 and so on."""
    return [
        event
        for index in range(count)
        for event in (call(2 * index, index + 1), kernel(f"k{index}", 2 * index + 1, 1, index + 1))
    ]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("index", [0, 2])
def test_a_stray_quote_costs_one_event_and_is_counted(indent, index):
    trace = {"traceEvents": launches(3), "baseTimeNanoseconds": 10**18}
    text = json.dumps(trace, indent=indent).replace(f'"k{index}"', '"f("x", {1})"')
    trace = written(text.encode())
    assert trace.launches == {"timed": 2, "dropped": 1}
    assert trace.warnings == {"unreadable_events"}
    assert trace.report["complete"]
    assert trace.report["runs"][0]["start_unix_ns"] == 10**18


@pytest.mark.parametrize(
    ("sound", "broken", "name"),
    [
        (b'"k1"', b'"C:\\temp\\data"', "C:\\temp\\data"),
        (b'"k1"', b'"a\nb\x01"', "a\nb\x01"),
        (b'"k1"', b'"a\xffb"', "a\\xffb"),
        (b'"k1",', b'"k1", "bandwidth": inf, "other": N/A, "empty": ,', "k1"),
    ],
)
def test_what_profilers_are_known_to_write_is_repaired(sound, broken, name):
    trace = written(pytorch_json(launches(3)).replace(sound, broken))
    assert trace.counts == {"k0": 1, name: 1, "k2": 1}
    assert trace.warnings == {"repaired_events"}


@pytest.mark.parametrize("broken", [b'"C:\\logs\\x.json"', b"", b'{"a": [{"b": ""x""}]}'])
def test_a_broken_member_outside_the_events_costs_nothing_else(broken):
    text = pytorch_json(launches(2), traceName="@", distributedInfo={"rank": 3})
    trace = written(text.replace(b'"@"', broken))
    assert (trace.launches, trace.report["complete"]) == ({"timed": 2}, True)
    assert trace.report["runs"][0]["rank"] == 3


def test_a_trace_may_begin_with_much_metadata_of_the_program():
    text = json.dumps({"metadata": ["x" * 100] * 1000, "traceEvents": launches(2)})
    assert written(gzip.compress(text.encode())).launches == {"timed": 2}


def test_events_across_the_reader_s_window_are_whole():
    events = launches(600)
    events[601]["name"] = "long" * 250_000
    trace = written(pytorch_json(events).replace(b'"k500"', b'"k"500"'))
    assert trace.launches == {"timed": 599, "dropped": 1}
    assert trace.counts["long" * 250_000] == 1


def test_a_cut_file_gives_every_whole_event_and_stays_incomplete_when_converted():
    text = pytorch_json(launches(5))
    for cut in (text.index(b'"k3"') + 2, text.index(b"\n  }", text.index(b'"k2"')) + 4):
        trace = written(text[:cut])
        assert (trace.counts, trace.report["complete"]) == ({"k0": 1, "k1": 1, "k2": 1}, False)
    assert "incomplete" in kernlap("import", "trace", "-o", "out.klap").stderr
    assert not Trace("out.klap").report["complete"]


def test_a_cut_or_damaged_gzip_file_is_incomplete():
    packed = gzip.compress(pytorch_json(launches(200)))
    half = written(packed[: len(packed) // 2]).report
    assert 50 < half["launches"]["timed"] < 150
    assert not half["complete"]
    assert not written(packed[:-8] + bytes(8)).report["complete"]


def test_a_cut_database_gives_the_rows_before_the_cut():
    kernels = [nsight_kernel(index, 0, 1000 + 10 * index, 5) for index in range(300)]
    content = database({"StringIds": string_ids("k"), "CUPTI_ACTIVITY_KIND_KERNEL": kernels})
    report = written(content[: len(content) // 2 + 100]).report
    assert 100 < report["launches"]["timed"] < 200
    assert not report["complete"]


@pytest.mark.parametrize(
    ("content", "kernels"),
    [
        (KERNEL_CSV[:-30], 2),
        (SAMPLES["xplane"]["host.xplane.pb"][:-10], 3),
        (SAMPLES["rocprof_json"]["5_results.json"][:-10], 3),
    ],
    ids=["csv", "xplane", "rocprof_json"],
)
def test_the_other_formats_survive_a_cut_too(content, kernels):
    report = written(content).report
    assert (report["launches"]["timed"], report["complete"]) == (kernels, False)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + KERNEL_CSV.replace(b"\n", b"\r\n"),
        b"A title\n\n" + KERNEL_CSV.replace(b",", b";").upper() + b";;;\n",
        KERNEL_CSV.replace(b'"', b"").replace(b",", b"\t").rstrip(),
    ],
    ids=["windows", "spreadsheet", "tabs"],
)
def test_a_csv_file_may_have_been_saved_by_another_program(content):
    assert sum(row["total_ns"] for row in written(content).report["kernels"]) == 22_003


def test_sums_units_and_remarks_in_a_csv_file_are_no_lost_kernels():
    trace = written(b"""Kind,Kernel_Name,Start_Timestamp,End_Timestamp
text,text,ns,ns
KERNEL_DISPATCH,k,1550151853029637.0,1550151853029640.0
Total,,1550151853029637,1550151853029640
(from the run on Monday)
""")
    assert trace.launches == {"timed": 1}
    assert trace.kernel("k")["total_ns"] == 3


def test_a_stray_quote_in_a_csv_file_costs_its_row():
    trace = written(KERNEL_CSV.replace(b"ncclDev", b'nccl"Dev'))
    assert trace.launches == {"timed": 2, "dropped": 1}
    assert "1 event is broken" in kernlap("report", "trace", "--format", "csv").stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"name": "x"}', "nor a trace of PyTorch, Nsight Systems, rocprofv3 or XLA"),
        (b'{"schemaVersion": 2}', 'no list of "traceEvents"'),
        (b'[{"ph": "X", "cat": "v8", "ts": 1, "dur": 1}]', "neither PyTorch nor XLA"),
        (b'{"traceEvents": [' + b"[" * 100_000, "deeper than the limit of 64 levels"),
        (b'{"schemaVersion": ' + b"[" * 100_000, "deeper than the limit of 64 levels"),
        (gzip.compress(b'{"traceEvents": [{"name": "' + b"x" * 2**25, 1), "limit of 16 MiB"),
        (pytorch_json(launches(1)) * 2, "more JSON follows the end of the trace"),
        (gzip.compress(json.dumps(launches(1)).encode()) * 2, "more JSON follows"),
        (SAMPLES["rocprof_json"]["5_results.json"] * 2, "more JSON follows"),
        (database({"users": [{"id": 1}]}), "not one of Nsight Systems or rocprofv3"),
        (database({"StringTable": [{"id": 1}]}), "nvprof"),
        (KERNEL_CSV.replace(b'"Agent 2"', b""), "no row can be read, from line 2 on"),
        (bytes(4096), "interrupted export"),
        (KERNEL_CSV.replace(b"10001", b"1.0E+04"), 'line 2: the time "1.0E+04"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(content, cause):
    error = kernlap("report", written(content).path, status=2).stderr
    assert error.startswith("kernlap: trace: ")
    assert cause in error


def test_a_report_of_nsight_systems_gets_the_command_that_exports_it():
    written(b"NVIDIA Tegra Profiler Report 2025", "my run.nsys-rep")
    error = kernlap("report", "my run.nsys-rep", status=2).stderr
    assert "nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'" in error
