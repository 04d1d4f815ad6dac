"""The file format as others see it: through protoc, through a window, and from a later release."""

import json
import re
import struct
import subprocess
from pathlib import Path

import pytest
from harness import (
    BUILD,
    KERNLAP,
    LAUNCHER,
    ROOT,
    Trace,
    execute,
    kernlap,
    require,
    scripted,
)

PROTO = ROOT / "src/klap/klap.proto"
MESSAGES = {1: "Catalog", 3: "Progress", 4: "Totals", 5: "Batch", 6: "Extent"}
FILE_HEADER_BYTES, CHUNK_HEADER_BYTES = 12, 32


def chunks_of(data):
    """Gives the message's name and the slice of the stored bytes of each chunk."""
    at = FILE_HEADER_BYTES
    while at < len(data):
        kind, _, size = struct.unpack_from("<III", data, at + 4)
        at += CHUNK_HEADER_BYTES + size
        yield MESSAGES[kind], slice(at - size, at)


def decoded_by_protoc(path):
    """Gives the text of each kind of message. Protobuf merges messages that follow each other."""
    data = Path(path).read_bytes()
    frames = {}
    for message, stored in chunks_of(data):
        frames[message] = frames.get(message, b"") + data[stored]
    texts = {}
    for message, stored in frames.items():
        texts[message] = subprocess.check_output(
            [require("protoc"), f"-I{PROTO.parent}", f"--decode=kernlap.klap.{message}", PROTO],
            input=subprocess.check_output([require("zstd"), "-dc"], input=stored),
        ).decode()
        # A field that the .proto lacks, or gives another type, shows as a bare number.
        assert not re.search(r"(?m)^ *\d+[: ]", texts[message]), texts[message]
    return texts


def make_trace(*arguments):
    assert execute(BUILD / "bin/make_trace", "t.klap", *arguments).returncode == 0
    return Path("t.klap")


def test_protoc_decodes_every_column_and_table_that_we_write():
    texts = decoded_by_protoc(make_trace(3, 1, "programs=1", "marks=1", "extras=1"))
    for field in ('entry: "convolution_backward_variant_0"', 'queue_word: "queue"', "line: 42"):
        assert field in texts["Catalog"]
    assert re.search(r'key: "shape"\s+value: "8x8"', texts["Catalog"])
    for field in ("command_count: 3", "dependency_count: 1", "site_stack:", "span_id:"):
        assert field in texts["Batch"]
    # The build takes 10 ns and the mark 1, and the launches with their gaps 1,500 to 1,502.
    assert "first_ns: 0\nlast_ns: 4514\n" in texts["Extent"]
    assert "now_ns: 4514\nended: true\nexit_status: 0\n" in texts["Progress"]


def test_protoc_decodes_the_totals_of_a_real_run(profile):
    run = profile(LAUNCHER, "count=7", "work=1000", options=["--summary-only"], env=scripted())
    texts = decoded_by_protoc(run.trace.path)
    assert re.search(r"duration {\s+count: 7\s+total_ns: 7000\s+least_ns: 1000", texts["Totals"])
    assert "kernels_ns: 7000" in texts["Totals"]
    assert "uncertainty_ns" in texts["Progress"]


@pytest.mark.parametrize("through_a_pipe", [False, True])
def test_a_window_gives_the_figures_that_reading_every_batch_gives(through_a_pipe):
    path = make_trace(100_000, 3, "queues=2")
    window = ["--from", "70ms", "--to", "110ms", "--format", "json"]

    def report():
        if through_a_pipe:
            script = 'cat t.klap | "$0" report /dev/stdin "$@"'
            found = json.loads(execute("sh", "-c", script, KERNLAP, *window).stdout)
        else:
            found = json.loads(kernlap("report", path, *window).stdout)
        for device in found["devices"]:
            del device["idle"]  # once damage is seen, every gap may hold lost work
        return found.pop("complete"), found["time"], found["devices"], found["kernels"]

    def damage(message, which):
        data = bytearray(path.read_bytes())
        for stored in [stored for name, stored in chunks_of(data) if name == message][which]:
            data[stored.start] ^= 1
        path.write_bytes(data)

    is_complete, *figures = report()
    assert is_complete
    assert sum(kernel["count"] for kernel in figures[2]) == pytest.approx(20_005, abs=150)
    # Damage to a batch outside the window goes unseen, which shows that the batch is not read.
    damage("Batch", slice(0, 1))
    assert report() == (True, *figures)
    # Without their extents, all the other batches must be read.
    damage("Extent", slice(None))
    assert report() == (False, *figures)


def test_a_trace_of_a_later_format_is_read_with_a_warning():
    path = make_trace(10, 1)
    data = bytearray(path.read_bytes())
    data[8] = 99
    path.write_bytes(data)
    trace = Trace(path)
    assert (trace.launches, trace.warnings) == ({"timed": 10}, {"newer_format"})
    assert "trace format 99" in kernlap("export", path, "-o", "out.csv").stderr
    assert "[newer_format]" in kernlap("top", path).stdout
