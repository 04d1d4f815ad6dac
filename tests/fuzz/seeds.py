"""Writes the fuzzers' first inputs: seeds.py FOLDER."""

import struct
import subprocess
import sys
from pathlib import Path

corpus = Path(sys.argv[1])
for name in ("trace", "ring"):
    (corpus / name).mkdir(parents=True, exist_ok=True)

for sample in (Path(__file__).parents[1] / "samples").glob("*.klap"):
    data = sample.read_bytes()
    (corpus / "trace" / sample.name).write_bytes(data)
    unpacked, at = b"", 12
    while at < len(data):
        kind, _, size = struct.unpack_from("<III", data, at + 4)
        payload = subprocess.check_output(["zstd", "-dc"], input=data[at + 32 : at + 32 + size])
        unpacked += struct.pack("<BH", kind, len(payload)) + payload
        at += 32 + size
    (corpus / "trace" / sample.stem).write_bytes(unpacked)


def record(kind, detail, number, *words):
    return struct.pack(f"<BBHI{len(words)}q", kind, 1 + len(words), detail, number, *words)


name = struct.pack("<II8s", 1, 8, b"a kernel")
queue = struct.pack("<IIQII", 3, 16, 1, 0, 0)
operation = struct.pack("<II4B5I", 5, 24, 0, 1, 0, 0, 1, 1, 0, 0, 0)
log = name + queue + operation
ring = record(2, 0, 1, 7) + record(9, 0, 1, 100, 1024) + record(9, 0, 1, 200, 1025)
for sequence in range(3):
    at, key = 1000 * (sequence + 1), 2 + (sequence << 32)
    ring += record(6, 0, 3, key, at, at + 50, 64, 8) + record(
        7, 0, 0, at + 900, 1, key, at, at, at + 9, at + 99
    )
ring += record(16, 2, 3, 5, 10, 20) + record(17, 0, 3, 2 + (5 << 32), 1, 2, 3, 4, 64, 8)
ring += record(11, 0, 1, 5, 1) + record(18, 0, 1, 5, 0) + record(12, 0, 0, 6, 1)
ring += record(8, 0, 3, 1, 2) + record(10, 0, 1024, 9000) + record(10, 0, 1025, 9100)
(corpus / "ring" / "seed").write_bytes(bytes([len(log) // 8]) + log + ring)
