"""Small traces in the formats of other profilers, for the tests and as the fuzzer's seeds.

Each sample holds the same work, so that one set of expected figures serves all formats: two
launches of GEMM inside a range, one of ALL_REDUCE, and a copy to the device.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

GEMM = "void gemm<float>(float*)"
MANGLED_GEMM = "_Z4gemmIfEvPT_"
ALL_REDUCE = "ncclDevKernel_AllReduce"
# The correlation id, the name, the start of the call, the start on the device and the duration.
KERNELS = [
    (11, GEMM, 2_000, 10_001, 5_003),
    (12, GEMM, 4_000, 20_000, 7_000),
    (13, ALL_REDUCE, 8_000, 25_000, 10_000),
]
COPY = (14, 9_000, 40_000, 2_500)
COPY_BYTES = 4096
CALL_NS = 500
RANGE = ("layer", 1_000, 6_000)

# PyTorch


def event(category, name, start_us, duration_us, tid=5, **details):
    """Keys with spaces are given with underscores."""
    arguments = {key.replace("_", " "): value for key, value in details.items()}
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 5,
        "tid": tid,
        "ts": start_us,
        "dur": duration_us,
        "args": arguments,
    }


def kernel(name, start_us, duration_us, correlation, stream=7, category="kernel", **details):
    sizes = {"grid": [4, 2, 1], "block": [128, 1, 1]}
    resources = {"registers_per_thread": 40, "shared_memory": 1024}
    details = {"device": 0, "stream": stream, "correlation": correlation} | details
    return event(category, name, start_us, duration_us, stream, **(sizes | resources | details)) | {
        "pid": 0
    }


def call(start_us, correlation, name="cudaLaunchKernel", duration_us=1, **details):
    return event("cuda_runtime", name, start_us, duration_us, correlation=correlation, **details)


def pytorch_json(events, **members):
    return json.dumps({"schemaVersion": 1, **members, "traceEvents": events}, indent=1).encode()


def pytorch_sample():
    name, begin_ns, end_ns = RANGE
    events = [event("user_annotation", name, begin_ns / 1000, (end_ns - begin_ns) / 1000)]
    for correlation, name, call_ns, start_ns, duration_ns in KERNELS:
        stream = 8 if name == ALL_REDUCE else 7
        events.append(kernel(name, start_ns / 1000, duration_ns / 1000, correlation, stream))
        events.append(call(call_ns / 1000, correlation, duration_us=CALL_NS / 1000))
    correlation, call_ns, start_ns, duration_ns = COPY
    times = (start_ns / 1000, duration_ns / 1000)
    name = "Memcpy HtoD (Pinned -> Device)"
    events.append(kernel(name, *times, correlation, category="gpu_memcpy", bytes=COPY_BYTES))
    events.append(call(call_ns / 1000, correlation, "cudaMemcpyAsync", CALL_NS / 1000))
    # These lie on the device's row, and are no work.
    events.append(kernel("layer", 10, 17, 0, category="gpu_user_annotation"))
    events.append(kernel("Stream Sync", 10, 40, 15, category="cuda_sync"))
    return pytorch_json(events, deviceProperties=[{"id": 0, "name": "Some GPU", "numSms": 80}])


# SQLite


def database(tables):
    """Each table is a list of rows, and each row a dictionary."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "made.db"
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("PRAGMA page_size = 512")
            connection.execute("PRAGMA synchronous = OFF")
            for name, rows in tables.items():
                columns = list({column: None for row in rows for column in row})
                connection.execute(f"CREATE TABLE {name} ({', '.join(map(json.dumps, columns))})")
                connection.executemany(
                    f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})",
                    [[row.get(column) for column in columns] for row in rows],
                )
        return path.read_bytes()


def global_id(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


def nsight_work(correlation, start_ns, duration_ns, pid=5, **columns):
    return {
        "start": start_ns,
        "end": start_ns + duration_ns,
        "deviceId": 0,
        "streamId": 7,
        "correlationId": correlation,
        "globalPid": global_id(pid),
        **columns,
    }


def nsight_kernel(correlation, name_id, start_ns, duration_ns, **columns):
    sizes = {"gridX": 4, "gridY": 2, "gridZ": 1, "blockX": 128, "blockY": 1, "blockZ": 1}
    resources = {"registersPerThread": 40, "staticSharedMemory": 1000, "dynamicSharedMemory": 24}
    columns = sizes | resources | {"demangledName": name_id} | columns
    return nsight_work(correlation, start_ns, duration_ns, **columns)


def nsight_call(correlation, name_id, start_ns, pid=5):
    return {
        "start": start_ns,
        "end": start_ns + CALL_NS,
        "globalTid": global_id(pid, pid),
        "correlationId": correlation,
        "nameId": name_id,
    }


def nsight_range(text, begin_ns, end_ns, pid=5):
    thread = global_id(pid, pid)
    return {"start": begin_ns, "end": end_ns, "eventType": 59, "text": text, "globalTid": thread}


def string_ids(*texts):
    return [{"id": index, "value": text} for index, text in enumerate(texts)]


def nsight_tables():
    names = [GEMM, ALL_REDUCE, "cudaLaunchKernel_v7000", "cudaMemcpyAsync_v3020"]
    correlation, call_ns, *copy_times = COPY
    copy = {"bytes": COPY_BYTES, "copyKind": 1, "srcKind": 1, "dstKind": 2}
    return {
        "StringIds": string_ids(*names),
        "TARGET_INFO_GPU": [{"id": 0, "name": "Some GPU", "smCount": 80}],
        "CUPTI_ACTIVITY_KIND_KERNEL": [
            nsight_kernel(number, names.index(name), *times, streamId=7 + names.index(name))
            for number, name, _, *times in KERNELS
        ],
        "CUPTI_ACTIVITY_KIND_MEMCPY": [nsight_work(correlation, *copy_times, **copy)],
        "CUPTI_ACTIVITY_KIND_RUNTIME": [
            *(nsight_call(number, 2, begin_ns) for number, _, begin_ns, _, _ in KERNELS),
            nsight_call(correlation, 3, call_ns),
        ],
        "NVTX_EVENTS": [nsight_range(*RANGE)],
    }


# rocprofv3. Its grids count work-items.


def rocprof_calls():
    calls = [(number, "hipLaunchKernel", begin_ns) for number, _, begin_ns, _, _ in KERNELS]
    return [*calls, (COPY[0], "hipMemcpyAsync", COPY[1])]


def rocpd_sample():
    texts = ["HIP_RUNTIME_API", "MARKER_CORE_RANGE_API", "roctxThreadRangeA"]
    texts += ["hipLaunchKernel", "hipMemcpyAsync", "MEMORY_COPY_HOST_TO_DEVICE"]
    sizes = {"grid_size_x": 512, "grid_size_y": 2, "grid_size_z": 1, "group_segment_size": 1024}
    sizes |= {"workgroup_size_x": 128, "workgroup_size_y": 1, "workgroup_size_z": 1}

    def timed(event_id, start_ns, duration_ns, **columns):
        times = {"start": start_ns, "end": start_ns + duration_ns}
        return times | {"tid": 1, "event_id": event_id} | columns

    # A call and its work are two events with one stack_id.
    events = [{"id": base + n, "stack_id": n} for n in range(11, 15) for base in (0, 100)]
    marker = {"id": 1, "stack_id": 1, "category_id": 1, "extdata": '{"message": "layer"}'}
    copy = {"name_id": 5, "src_agent_id": 0, "dst_agent_id": 2, "size": COPY_BYTES, "stream_id": 1}
    tables = {
        "string": [{"id": index, "string": text} for index, text in enumerate(texts)],
        "info_process": [{"pid": 5, "command": "./app"}],
        "info_thread": [{"id": 1, "tid": 5}],
        "info_agent": [
            {"id": 0, "type": "CPU"},
            {"id": 2, "type": "GPU", "product_name": "Some GPU", "extdata": '{"cu_count": 80}'},
        ],
        "info_kernel_symbol": [
            {"id": index, "display_name": name, "arch_vgpr_count": 36, "accum_vgpr_count": 4}
            for index, name in enumerate([GEMM, ALL_REDUCE])
        ],
        "event": [*events, marker],
        "kernel_dispatch": [
            timed(100 + n, *times, agent_id=2, kernel_id=int(name != GEMM), stream_id=n, **sizes)
            for n, name, _, *times in KERNELS
        ],
        "memory_copy": [timed(100 + COPY[0], *COPY[2:], **copy)],
        "region": [
            timed(1, RANGE[1], RANGE[2] - RANGE[1], name_id=2),
            *(timed(n, at, CALL_NS, name_id=texts.index(name)) for n, name, at in rocprof_calls()),
        ],
    }
    return database({f"rocpd_{name}_0abc": rows for name, rows in tables.items()})


def rocprof_json_sample():
    def record(kind, operation, correlation, start_ns, duration_ns, **members):
        return {
            "kind": kind,
            "operation": operation,
            "thread_id": 5,
            "correlation_id": {"internal": correlation},
            "start_timestamp": start_ns,
            "end_timestamp": start_ns + duration_ns,
            **members,
        }

    def dispatch(name):
        return {
            "agent_id": {"handle": 902},
            "queue_id": {"handle": int(name != GEMM)},
            "kernel_id": int(name != GEMM),
            "group_segment_size": 1024,
            "workgroup_size": {"x": 128, "y": 1, "z": 1},
            "grid_size": {"x": 512, "y": 2, "z": 1},
        }

    calls = ["hipLaunchKernel", "hipMemcpyAsync"]
    copy = {"src_agent_id": {"handle": 900}, "dst_agent_id": {"handle": 902}, "bytes": COPY_BYTES}
    gpu = {"id": {"handle": 902}, "type": 2, "product_name": "Some GPU", "cu_count": 80}
    # The records come before the names here, as they do after a tool has sorted the keys.
    process = {
        "agents": [gpu | {"logical_node_id": 2}],
        "buffer_records": {
            "kernel_dispatch": [
                record(3, 2, number, *times, dispatch_info=dispatch(name))
                for number, name, _, *times in KERNELS
            ],
            "hip_api": [
                record(0, calls.index(name), n, at, CALL_NS) for n, name, at in rocprof_calls()
            ],
            "marker_api": [record(1, 0, 1, RANGE[1], RANGE[2] - RANGE[1])],
            "memory_copy": [record(2, 0, COPY[0], *COPY[2:], **copy)],
        },
        "kernel_symbols": [
            {"kernel_id": index, "kernel_name": f"{name}", "arch_vgpr_count": 40}
            for index, name in enumerate([MANGLED_GEMM + ".kd", ALL_REDUCE])
        ],
        "metadata": {"pid": 5},
        "strings": {
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": calls},
                {"kind": "MARKER_CORE_API", "operations": ["roctxRangePushA"]},
                {"kind": "MEMORY_COPY", "operations": ["MEMORY_COPY_HOST_TO_DEVICE"]},
            ],
            "marker_api": [{"key": 1, "value": "layer"}],
        },
    }
    return json.dumps({"rocprofiler-sdk-tool": [process]}).encode()


def rocprof_csv_files():
    def table(header, rows):
        lines = [header.split(), *rows]
        return "".join(",".join(map(json.dumps, line)) + "\n" for line in lines).encode()

    times = "Correlation_Id Start_Timestamp End_Timestamp"
    region = f"Domain Function Process_Id Thread_Id {times}"
    sizes = "LDS_Block_Size VGPR_Count " + " ".join(
        f"{what}_Size_{axis}" for what in ("Workgroup", "Grid") for axis in "XYZ"
    )
    number, _, start_ns, duration_ns = COPY
    copy = ["MEMORY_COPY_HOST_TO_DEVICE", 1, "Agent 0", "Agent 2"]
    launch = [1024, 40, 128, 1, 1, 512, 2, 1]
    return {
        "5_kernel_trace.csv": table(
            f"Agent_Id Stream_Id Kernel_Name {times} {sizes}",
            [["Agent 2", n, name, n, at, at + ns, *launch] for n, name, _, at, ns in KERNELS],
        ),
        "5_memory_copy_trace.csv": table(
            f"Direction Stream_Id Source_Agent_Id Destination_Agent_Id {times}",
            [[*copy, number, start_ns, start_ns + duration_ns]],
        ),
        "5_hip_api_trace.csv": table(
            region,
            [
                ["HIP_RUNTIME_API", name, 5, 5, n, at, at + CALL_NS]
                for n, name, at in rocprof_calls()
            ],
        ),
        "5_marker_api_trace.csv": table(
            region, [["MARKER_CORE_API", "layer", 5, 5, 1, *RANGE[1:]]]
        ),
        "5_agent_info.csv": table(
            "Logical_Node_Id Agent_Type Cu_Count Product_Name", [[2, "GPU", 80, "Some GPU"]]
        ),
    }


# XLA


def xla_rows():
    """By process and row: the name, the start, the duration and the statistics of each event."""
    details = "regs:40 static_shared:1000 dynamic_shared:24 grid:4,2,1 block:128,1,1"
    copy = {"correlation_id": COPY[0], "memcpy_details": f"kind_src:pinned size:{COPY_BYTES}"}
    kernels = [
        (MANGLED_GEMM if name == GEMM else name, *times, {"correlation_id": number})
        for number, name, _, *times in KERNELS
    ]
    for *_, statistics in kernels:
        statistics["kernel_details"] = details
    calls = [(name, at, CALL_NS, {"correlation_id": n}) for n, name, at, _, _ in KERNELS]
    calls.append(("MemcpyH2D", COPY[1], CALL_NS, copy))
    return {
        "/device:GPU:0": {
            "Stream #7(Compute)": [*kernels[:2], ("MemcpyH2D", *COPY[2:], copy)],
            "Stream #8(Compute)": kernels[2:],
            "XLA Ops": [("dot.1", 10_001, 5_003, {})],
        },
        "/host:CPU": {"python": [(RANGE[0], RANGE[1], RANGE[2] - RANGE[1], {}), *calls]},
    }


def xla_json_sample():
    events, names = [], []
    for pid, (process, rows) in enumerate(xla_rows().items()):
        names.append({"ph": "M", "pid": pid, "name": "process_name", "args": {"name": process}})
        for tid, (row, items) in enumerate(rows.items()):
            place = {"pid": pid, "tid": tid}
            names.append({"ph": "M", **place, "name": "thread_name", "args": {"name": row}})
            for name, start_ns, duration_ns, statistics in items:
                times = {"ts": start_ns / 1000, "dur": duration_ns / 1000}
                texts = {key: str(value) for key, value in statistics.items()}
                events.append({"ph": "X", **place, **times, "name": name, "args": texts})
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": [*events, *names, {}]}).encode()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number, value):
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    payload = value.encode() if isinstance(value, str) else value
    return varint(number * 8 + 2) + varint(len(payload)) + payload


def xplane(process, rows):
    event_ids, statistic_ids = {}, {}
    plane = field(2, process)
    for tid, (row, items) in enumerate(rows.items()):
        line = field(1, tid) + field(2, row) + field(3, 1000)
        for name, start_ns, duration_ns, statistics in items:
            item = field(1, event_ids.setdefault(name, len(event_ids) + 1))
            item += field(2, (start_ns - 1000) * 1000) + field(3, duration_ns * 1000)
            for key, value in statistics.items():
                key_field = field(1, statistic_ids.setdefault(key, len(statistic_ids) + 1))
                item += field(4, key_field + field(3 if isinstance(value, int) else 5, value))
            line += field(4, item)
        plane += field(3, line)
    for number, ids in ((4, event_ids), (5, statistic_ids)):
        for name, key in ids.items():
            plane += field(number, field(1, key) + field(2, field(2, name)))
    return field(1, plane)


def samples():
    """By the name of the format: its files, by their names."""
    return {
        "pytorch": {"trace.json": pytorch_sample()},
        "nsight": {"report.sqlite": database(nsight_tables())},
        "rocpd": {"5_results.db": rocpd_sample()},
        "rocprof_json": {"5_results.json": rocprof_json_sample()},
        "rocprof_csv": rocprof_csv_files(),
        "xla_json": {"host.trace.json": xla_json_sample()},
        "xplane": {"host.xplane.pb": b"".join(xplane(*plane) for plane in xla_rows().items())},
    }
