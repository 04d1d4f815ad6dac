"""Writes the fuzzers' first inputs: seeds.py FOLDER."""

import struct
import subprocess
import sys
from pathlib import Path

corpus = Path(sys.argv[1])
for name in ("trace", "ring"):
    (corpus / name).mkdir(parents=True, exist_ok=True)

for sample in (Path(__file__).parents[1] / "samples").rglob("*.klap"):
    data = sample.read_bytes()
    seed_name = f"{sample.parent.name}-{sample.stem}"
    (corpus / "trace" / f"{seed_name}.klap").write_bytes(data)
    # The recipe that fuzz_trace.cpp describes begins with the lowest byte of the version.
    unpacked, at = data[8:9], 12
    while at < len(data):
        kind, _, size = struct.unpack_from("<III", data, at + 4)
        payload = subprocess.check_output(["zstd", "-dc"], input=data[at + 32 : at + 32 + size])
        unpacked += struct.pack("<BH", kind, len(payload)) + payload
        at += 32 + size
    (corpus / "trace" / seed_name).write_bytes(unpacked)


def record(kind, detail, number, *words):
    return struct.pack(f"<BBHI{len(words)}q", kind, 1 + len(words), detail, number, *words)


# The numbers of record::Type.
THREAD_BEGIN, GAP, ZONE_END, ZONE_BEGIN, RANGE_BEGIN, RANGE_END, INSTANT_WITH_VALUE = (
    2,
    5,
    6,
    8,
    9,
    10,
    12,
)
STAGE, CALL, WORK, DEPENDENCY, DRIVER_BUILD = 14, 15, 16, 17, 18
# The ids of the definitions.
NAME, BACKEND, QUEUE, OPERATION = 1, 2, 3, 4

log = struct.pack("<II8s", 1, 8, b"a kernel")
log += struct.pack("<II3I4x", 9, 12, NAME, NAME, 0)
log += struct.pack("<IIQII", 3, 16, 1, 0, 0)
log += struct.pack("<IIBBH6I4x", 5, 28, 0, 0, 0, BACKEND, NAME, NAME, 0, 0, 0)

place = BACKEND + (QUEUE << 32)
ring = record(THREAD_BEGIN, 0, NAME, 7)
ring += record(ZONE_BEGIN, 0, NAME, 100, 1024) + record(ZONE_BEGIN, 0, NAME, 200, 1025)
# Calls that describe their work, which is on the device's clock.
for call in (1, 2, 3):
    at = 1000 * call
    ring += record(CALL, 1, OPERATION, place, call, at, at + 50, 64, 8)
    ring += record(WORK, 0x300, 0, place, at + 900, 0, call, at, at, at + 9, at + 99)
# A call whose kernel describes itself, and a wait for it.
ring += record(CALL, 2, OPERATION, place, 5, 10, 20)
ring += record(WORK, 2, OPERATION, place, 0, 0, 64, 8, 5, 1, 2, 3, 4)
ring += record(DEPENDENCY, 5, BACKEND, 40, 6, 5) + record(CALL, 0, OPERATION, place, 6, 30, 40)
ring += record(RANGE_BEGIN, 0, NAME, 5, 1) + record(INSTANT_WITH_VALUE, 0, NAME, 5, 0)
ring += record(RANGE_END, 0, 0, 6, 1) + record(STAGE, 0, NAME, 300, 400)
ring += record(DRIVER_BUILD, 0, OPERATION, 1, 2, 0) + record(GAP, 2, 0, 500)
ring += record(ZONE_END, 0, 1024, 9000) + record(ZONE_END, 0, 1025, 9100)
(corpus / "ring" / "seed").write_bytes(bytes([len(log) // 8]) + log + ring)
