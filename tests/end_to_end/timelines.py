"""Makes traces whose every time is known, and reads the timeline's data back from their page."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foreign_traces import call, event, kernel, pytorch_json
from harness import kernlap

US = 1000
Event = dict[str, Any]


def launch(
    number: int, name: str, call_us: float, start_us: float, length_us: float
) -> list[Event]:
    return [call(call_us, number, duration_us=2), kernel(name, start_us, length_us, number)]


def starved_steps(name: str = "gemm") -> list[Event]:
    """Five steps of 10 ms. In each, "load" takes 7 ms, and then a kernel runs for 2.9 ms.

    The kernel is called at 7,010 us, and starts at 7,050 us. It is launched from train.py:41.
    """
    events = []
    for step in range(5):
        at = 10_000 * step
        events += [
            event("user_annotation", f"ProfilerStep#{step}", at, 10_000),
            event("user_annotation", "load", at + 1, 7_000),
            event("python_function", "train.py(41): forward", at + 7_002, 30),
            event("cpu_op", "aten::mm", at + 7_005, 20),
            *launch(step + 1, name, at + 7_010, at + 7_050, 2_900),
        ]
    return events


def write_trace(path: str, events: list[Event], **members: Any) -> str:
    Path(path).write_bytes(pytorch_json(events, **members))
    return path


@dataclass
class Slice:
    key: str
    style: str
    lane: str
    run: int
    name: str
    begin: int
    length: int
    count: int = 1
    total: int = 0


class PageData:
    """The page and the JSON report that the same words give."""

    def __init__(self, *words: object, **options: Any) -> None:
        kernlap("report", *words, "-o", "page.html", **options)
        self._report = lambda: kernlap("report", *words, "--format", "json", **options).stdout
        text = Path("page.html").read_text(encoding="utf-8")
        (data,) = re.findall(r'id="data"[^>]*>(.*?)</script>', text, re.DOTALL)
        self.timeline, self.flame = (json.loads(data)[key] for key in ("timeline", "flame"))
        self.slices = self._unpack("slices") if self.timeline else []
        self.bundles = self._unpack("bundles") if self.timeline else []

    def report(self) -> Any:
        return json.loads(self._report())

    def _unpack(self, sort: str) -> list[Slice]:
        found = []
        names = ["", *(self.timeline["texts"][label[0]] for label in self.timeline["labels"])]
        for index, lane in enumerate(self.timeline["lanes"]):
            is_command = lane["style"] in ("kernel", "transfer")
            width = 5 if sort == "bundles" else 6 if is_command else 3
            place = (lane["style"], lane["title"], self.timeline["groups"][lane["group"]]["run"])
            begin = 0
            for at in range(0, len(lane[sort]), width):
                step, length, label, *rest = lane[sort][at : at + width]
                begin += step
                sums = rest if sort == "bundles" else (1, length)
                key = f"{index}_{begin}_{length}"
                found.append(Slice(key, *place, names[label], begin, length, *sums))
        return found

    def idle_ns(self) -> dict[str, int]:
        """The time of the timeline's gaps, by cause."""
        sums: Counter[str] = Counter()
        for gap in self.slices + self.bundles:
            if gap.style == "gap":
                sums[gap.lane] += gap.total
        return dict(sums)

    def exhibit(self, code: str) -> tuple[Slice | None, list[Slice]]:
        """What a finding's view selects, and the slices that begin in it."""
        codes = [finding["code"] for finding in self.report()["findings"]]
        view = self.timeline["findings"][codes.index(code)]
        inside = [it for it in self.slices if view["fromNs"] <= it.begin < view["toNs"]]
        return next((it for it in inside if it.key == view.get("selected")), None), inside
