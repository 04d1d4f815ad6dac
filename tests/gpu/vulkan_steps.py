"""The steps of run.py that try the Vulkan layer on a real driver."""

import csv
import re
import statistics

from step import Skipped, codes, expect, expect_timed

DISPATCHES = {
    "commands": 3,
    "reuse": 165,
    "pending_twice": 16,
    "secondary": 18,
    "threads": 80,
    "labels": 4,
}
LONG_AND_NARROW = ["groups=1", "rounds=200000"]


def program_of(step):
    program = step.setup.build / "bin/vulkan_program"
    if step.setup.is_stand_in or not program.exists():
        raise Skipped("it needs a GPU and vulkan_program")
    step.run(program, "commands", statuses=range(-64, 256))
    if step.last_status != 0:
        raise Skipped("Vulkan does not work here, even without kernlap")
    return program


def numbers_after(word, text):
    return [float(number) for number in re.findall(rf"{word} ([\d.]+)", text)]


def times_of(step, name, kernel):
    """The start and the end of each of a kernel's dispatches in NAME.klap."""
    step.run(step.kernlap, "export", f"{name}.klap", "--format", "csv", "-o", f"{name}.csv")
    with open(step.folder / f"{name}.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] == kernel]
    return sorted((int(row["start_ns"]), int(row["end_ns"])) for row in rows)


def vulkan_counts(step):
    program = program_of(step)
    for scenario, count in DISPATCHES.items():
        alone = step.run(program, scenario)
        ours = step.run(*step.under_kernlap(scenario), program, scenario)
        expect(ours == alone, f"the output of {scenario} differs from that alone")
        report = step.report(scenario)
        expect_timed(report, count)
        expect("clock_query_wrong" not in codes(report["warnings"]), "the calibration is wrong")
    for minor in (0, 1):
        expect_timed(step.profile(f"version_{minor}", program, "reuse", f"minor={minor}"), 165)
    return report["devices"][0]["name"]


def vulkan_queues(step):
    program = program_of(step)
    output = step.run(*step.under_kernlap("queues"), program, "queues")
    report = step.report("queues")
    expect_timed(report, output.count("computes"))
    copies = sum(row["count"] for row in report["transfers"])
    expect(copies == output.count("family"), f"{copies} copies were seen")
    expect("suspect" not in codes(report["warnings"]), "some copy has no time")
    return f"{copies} families, {output.count('copies')} of them only for transfers"


def vulkan_times(step):
    program = program_of(step)
    output = step.run(*step.under_kernlap("own"), program, "own_stamps", *LONG_AND_NARROW)
    ours = [end - start for start, end in times_of(step, "own", "stamped")]
    gaps = [own - time for own, time in zip(numbers_after("own", output), ours, strict=True)]
    gap = statistics.median(gaps)
    expect(0 <= gap < 20_000, f"the program's own stamps are {gap:.0f} ns further apart")
    marked = step.run(program, "markers", "capture=1")
    expect(min(numbers_after("(?:markers|timer)", marked), default=0) > 0, "no marker has a time")
    return f"{statistics.median(ours)} ns, and {gap:.0f} ns more between the program's own stamps"


def vulkan_overlap(step):
    program = program_of(step)
    step.profile("overlap", program, "overlap", *LONG_AND_NARROW)
    together, in_turn = (times_of(step, "overlap", name) for name in ("together", "in_turn"))
    span_together, span_in_turn = (times[-1][1] - times[0][0] for times in (together, in_turn))
    spans = f"four take {span_together} ns without barriers, and {span_in_turn} ns with them"
    expect(together[1][0] < together[0][1], f"no two dispatches overlap: {spans}")
    expect(span_together < span_in_turn / 2, f"the stamps have put them in turn: {spans}")
    return spans


def vulkan_cost(step):
    loop = [program_of(step), "loop", "submits=300", "dispatches=100"]
    commands = {
        "alone": loop,
        "by hand": [*loop, "by_hand=1"],
        "kernlap": [*step.under_kernlap("cost"), *loop],
    }
    costs = {name: numbers_after("each", step.run(*words))[0] for name, words in commands.items()}
    expect_timed(step.report("cost"), 30_000)
    return "ns for each dispatch: " + ", ".join(f"{name} {ns:.0f}" for name, ns in costs.items())
