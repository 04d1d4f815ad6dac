"""Replays real traces of AMD GPUs through the stand-in, and holds the result against their import.

KERNLAP_TEST_TRACES names the folder of real traces.
"""

import gzip
import json
import os
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest
from harness import Trace
from hip_harness import hip_script, stand_in

FOLDER = Path(os.environ["KERNLAP_TEST_TRACES"])

REPLAY = """
import json
kernels = json.load(open('kernels.json'))
functions = {name: kernel(name) for name, *_ in kernels}
streams = {number: new_stream() for _, number, *_ in kernels}
# Every launch is made before the first kernel starts, so that none is moved to follow its call.
origin_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME) + 1_000_000_000 - kernels[0][2]
for name, stream, start_ns, duration_ns in kernels:
    hip.scripted_start_next_at(c_uint64(origin_ns + start_ns))
    launch(functions[name], duration_ns, streams[stream])
sync()
"""


def kernels_of_pytorch(path):
    events = json.loads(gzip.decompress(path.read_bytes()), parse_float=Decimal)["traceEvents"]
    return [
        (event["name"], event["tid"], int(event["ts"] * 1000), int(event["dur"] * 1000))
        for event in events
        if event.get("cat") == "kernel"
    ]


def kernels_of_rocprofv3(path):
    (tool,) = json.loads(gzip.decompress(path.read_bytes()))["rocprofiler-sdk-tool"]
    symbols = {
        it["kernel_id"]: it["kernel_name"].removesuffix(".kd") for it in tool["kernel_symbols"]
    }
    return [
        (
            symbols[it["dispatch_info"]["kernel_id"]],
            it["dispatch_info"]["queue_id"]["handle"],
            it["start_timestamp"],
            it["end_timestamp"] - it["start_timestamp"],
        )
        for it in tool["buffer_records"]["kernel_dispatch"]
    ]


def timeline_of(trace):
    """Each kernel's name, start and end, counted from the first start."""
    rows = trace.rows("kernel")
    origin_ns = min(row["start_ns"] for row in rows)
    return Counter(
        (it["name"], it["start_ns"] - origin_ns, it["end_ns"] - origin_ns) for it in rows
    )


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("kineto/mi300-bert.json.gz", kernels_of_pytorch),
        ("kineto/mi250-minitoy.json.gz", kernels_of_pytorch),
        ("rocprofv3/results.json.gz", kernels_of_rocprofv3),
    ],
)
def test_a_replay_gives_the_kernels_and_times_of_the_import(profile, name, read):
    kernels = sorted(read(FOLDER / name), key=lambda kernel: kernel[2])
    Path("kernels.json").write_text(json.dumps(kernels))
    replayed = profile(*hip_script(REPLAY), env=stand_in()).trace
    link = Path(Path(name).name)  # the export is written beside its trace
    link.symlink_to(FOLDER / name)
    assert replayed.launches == {"timed": len(kernels)}
    assert timeline_of(replayed) == timeline_of(Trace(link))
