"""Writes the first inputs for fuzz_import, a folder for each format: import_seeds.py FOLDER."""

import gzip
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "end_to_end"))

import foreign_traces
from foreign_traces import call, event, kernel, pytorch_json

seeds = foreign_traces.samples()
seeds["pytorch"]["packed"] = gzip.compress(seeds["pytorch"]["trace.json"], mtime=0)
# What the common sample lacks: steps, shapes, stacks, memory, a graph and waits.
convolution = {
    "Input_Dims": [[2, 3, 8, 8], [4, 3, 3, 3], [], [], []],
    "Input_type": ["float", "float"],
    "Concrete_Inputs": ["", "", "[1, 1]", "[2, 2]", "[1, 1]"],
}
awaited = {"wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 2}
seeds["pytorch"]["details"] = pytorch_json(
    [
        event("user_annotation", "ProfilerStep#1", 1, 90),
        event("python_function", "train.py(3): main", 1, 80),
        event("cpu_op", "aten::cudnn_convolution", 2, 5, Call_stack="a.py(1): f;b", **convolution),
        event("cpu_op", "autograd::engine", 20, 5, tid=6),
        event("cpu_instant_event", "[memory]", 3, 0, Bytes=8, Device_Type=1) | {"ph": "i"},
        *(call(3, 1, "cudaGraphLaunch"), kernel("a", 9, 1, 1), kernel("b", 11, 1, 1)),
        *(call(8, 2, "cudaEventRecord"), call(10, 3, "cudaStreamWaitEvent")),
        kernel("", 10, 1, 3, 8, "cuda_sync") | {"args": {"correlation": 3, "stream": 8, **awaited}},
        call(30, 4, "cudaDeviceSynchronize"),
    ],
    distributedInfo={"rank": 1},
    baseTimeNanoseconds=10**18,
)
for name, files in seeds.items():
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        (folder / file).write_bytes(content)
