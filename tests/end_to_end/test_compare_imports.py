"""`kernlap compare`, on windows that another profiler recorded."""

from test_compare import compare, save, verdicts


def pytorch(path, steps, kernels, idle_us=100, device=0):
    """Each step calls each (operator, kernel, microseconds), with a pause before them."""
    events = []

    def add(category, name, start, length, **arguments):
        place = {"pid": device, "tid": 7} if category == "kernel" else {"pid": 99, "tid": 99}
        times = {"ph": "X", "ts": start, "dur": length}
        events.append({"cat": category, "name": name, "args": arguments} | place | times)

    now = 1_000_000
    for step in range(steps):
        begin = now
        now += idle_us
        for operator, kernel, length in kernels:
            link = {"correlation": len(events) + 1}
            add("cpu_op", operator, now, 10)
            add("cuda_runtime", "cudaLaunchKernel", now + 1, 5, **link)
            add("kernel", kernel, now + 10, length, device=device, stream=7, **link)
            now += 20 + length
        add("user_annotation", f"ProfilerStep#{step}", begin, now - begin)
    return save(path, {"schemaVersion": 1, "traceEvents": events})


def test_a_longer_window_and_one_microsecond_more_are_no_regression():
    short = pytorch("a.json", 10, [("aten::mm", "gemm", 500), ("aten::add", "tiny", 2)])
    long = pytorch("b.json", 30, [("aten::mm", "gemm", 500), ("aten::add", "tiny", 3)], device=1)
    for sides in ((short, long), (long, short)):
        rows, result = compare(*sides)
        assert verdicts(rows) == {"gemm": "same", "tiny": "inconclusive"}
        assert result["headline"].startswith("No regression per step")
        assert not any("differs" in warning for warning in result["warnings"])


def test_other_kernels_are_compared_by_their_operators():
    one = pytorch("a.json", 50, [("aten::mm", "gemm", 500), ("aten::relu", "clamp", 200)])
    other = pytorch("b.json", 50, [("aten::mm", "Cijk", 800), ("aten::relu", "limit", 200)])
    rows, _ = compare(one, other, status=1)
    assert verdicts(rows) == {"aten::mm": "slower", "aten::relu": "same"}
    assert (rows["aten::mm"]["base_ns"], rows["aten::mm"]["new_ns"]) == (500_000, 800_000)
    compare(one, other, "--by", "kernel", status=2)


def test_a_starved_run_names_idle_time_and_gates_only_on_request():
    kernels = [("aten::mm", "gemm", 500)]
    sides = pytorch("a.json", 10, kernels), pytorch("b.json", 10, kernels, idle_us=900)
    rows, result = compare(*sides)
    assert (verdicts(rows), result["main_change"]) == ({"gemm": "same"}, "idle time")
    assert compare(*sides, "--fail-on", "wall", status=1)[1]["failed_on"] == ["wall"]
