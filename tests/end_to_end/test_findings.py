"""Each finding appears for its fault and not for its cure. The scripted driver makes that exact;
`benchmarks/run.py findings` shows on a real driver that each cure is faster."""

import pytest
from harness import MS, Trace, example, kernlap, scripted

# A kernel of the given nanoseconds that fills the scripted device.
RUN = "def run(ns, count=1, on=queue, groups=64): launch(new_kernel('k', ns), count, on, (groups,), (1,))\n"
WRITE = "do('EnqueueWriteBuffer', queue, buffer, 0, 0, {}, None, 0, None, None)"
TWINS = {
    "wait_per_launch": (
        "kernel = new_kernel('k', 1000)\nfor _ in range(20000): launch(kernel); finish()",
        "run(200_000, 2000)",
    ),
    "short_kernels": ("run(10, 100_000)", "run(MS, 100)"),
    "transfers_dominate": (
        f"for _ in range(10): {WRITE.format(40 * MS)}; run(MS)",
        f"{WRITE.format(MS)}; run(20 * MS, 10)",
    ),
    "tiny_transfers": (
        f"for _ in range(100_000): {WRITE.format(4000)}\nrun(MS)",
        f"{WRITE.format(MS)}; run(20 * MS, 10)",
    ),
    "slow_first_launch": ("run(400 * MS); run(MS, 20)", "run(10 * MS, 21)"),
    "slowing_kernel": ("for n in range(1, 41): run(n * MS // 2)", "run(5 * MS, 40)"),
    "two_speeds": (
        "for n in range(60): run(MS if n % 3 else 20 * MS)",
        "for n in range(60): run(MS if n % 3 else 20 * MS, groups=64 if n % 3 else 1280)",
    ),
    "device_underused": ("run(40 * MS, 10, groups=2)", "run(20 * MS, 10)"),
    "device_imbalance": (
        "run(40 * MS, 10); run(MS, 10, new_queue(0, 1))",
        "run(20 * MS, 10); run(20 * MS, 10, new_queue(0, 1))",
    ),
}

# What each cure can save, from the scripted times above. The gains of the other findings depend on
# the host's speed; tests/analyze/findings_test.cpp checks such gains on made-up events.
GAINS = {
    "transfers_dominate": 10 * 40 * MS,
    "slowing_kernel": sum(n * MS // 2 for n in range(1, 41)) - 40 * MS // 2,
    "two_speeds": 20 * (20 - 1) * MS,
    "device_underused": 10 * 40 * MS * (1 - 2 / 16),
    "device_imbalance": 400 * MS - (400 + 10) * MS / 2,
}


@pytest.mark.parametrize("code", TWINS)
def test_the_fault_is_found_and_its_cure_has_no_finding(script, code):
    fault, cure = (
        script(f"{RUN}{text}\nfinish()", env=scripted(devices=2)) for text in TWINS[code]
    )
    assert code in fault.trace.findings
    assert "What to fix" in fault.stderr
    assert cure.trace.findings == []
    findings = fault.trace.report["findings"]
    ranks = [finding["expected_gain_ns"] or finding["gain_ns"] for finding in findings]
    assert ranks == sorted(ranks, reverse=True)
    gains = [finding["gain_ns"] for finding in findings]
    if code in GAINS:
        assert gains[fault.trace.findings.index(code)] == pytest.approx(GAINS[code], rel=0.01)


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        # As in ffmpeg's planes: size explains it, but for one launch that stalled.
        (
            "for n in range(30): run(*((2 * MS, 1, queue, 64) if n % 3 else (9 * MS, 1, queue, 256)))\nrun(40 * MS)",
            False,
        ),
        ("for n in range(60): run(MS if n % 4 < 2 else 10 * MS, groups=64 + n % 2)", True),
    ],
)
def test_two_speeds_are_blamed_on_work_size_only_where_it_explains_them(script, text, is_found):
    assert ("two_speeds" in script(f"{RUN}{text}\nfinish()").trace.findings) == is_found


def test_the_zone_that_fills_the_gaps_is_named(profile):
    (finding,) = profile(example("faults"), "host_busy", env=scripted()).trace.report["findings"]
    assert finding["code"] == "host_busy"
    assert 'The zone "load next batch" holds' in finding["message"]


@pytest.mark.parametrize(
    ("code", "options"), [("repeated_builds", "''"), ("builds_dominate", "str(n)")]
)
def test_slow_builds(script, code, options):
    env = scripted(build=100 * MS)
    assert script(f"for n in range(10): new_kernel(options={options})", env=env).trace.findings == [
        code
    ]
    assert script(f"{RUN}run(20 * MS, 10); finish()", env=env).trace.findings == []


@pytest.mark.parametrize(
    ("times", "findings"), [((5, 5, 50), ["rank_imbalance"]), ((20, 20, 20), [])]
)
def test_one_rank_that_holds_the_others_back(script, times, findings):
    for rank, ms in enumerate(times):
        script(
            f"{RUN}run({ms} * MS, 8); finish()",
            env=scripted() | {"PMI_RANK": rank},
            options=["-o", "%r.klap"],
        )
    assert Trace(".").findings == findings
    assert ("wait for rank 2" in kernlap("report", ".").stdout) == bool(findings)


def test_a_blocking_read_is_a_wait_and_gets_no_advice_to_gather_transfers(script):
    read = "do('EnqueueReadBuffer', queue, buffer, 1, 0, 4, None, 0, None, None)"
    run = script(f"kernel = new_kernel('k', 5 * MS)\nfor _ in range(110): launch(kernel); {read}")
    (transfer,), (wait,) = run.trace.report["transfers"], run.trace.report["waits"]
    assert (transfer["count"], transfer["total_ns"]) == (110, 110 * 4)
    assert (wait["name"], wait["count"]) == ("clEnqueueReadBuffer", 110)
    calls = run.trace.rows("transfer")
    assert wait["total_ns"] == sum(it["call_end_ns"] - it["call_begin_ns"] for it in calls)
    assert "clEnqueueReadBuffer" in run.stderr.split("host wait")[1]
    assert "tiny_transfers" not in run.trace.findings
