"""How near the predicted gain of a finding comes to what the cured program really gains."""

import statistics
import sys

from tools import BIN, POCL, PROFILE, ROOT, execute, report_of, show

PLANTED = [
    "host_loop",
    "sleep",
    "file_read",
    "lock",
    "python_function",
    "wait_per_launch",
    "rebuild",
    "allocation",
    "needless_copies",
    "tiny_copies",
    "tiny_kernels",
    "queue_chain",
]
ROUNDS = 5
# A device's compute units work side by side. Unless PoCL's threads each keep to a core, Linux often
# runs them on the same one, and a program's time then varies by more than some cures gain.
DEVICE = POCL | {"POCL_AFFINITY": "1"}


def _command(name: str) -> list[object]:
    if name == "python_function":
        return [sys.executable, ROOT / "tests/programs/planted_python.py"]
    return [BIN / "planted_causes", name]


def _predicted_over_real(name: str) -> float:
    """The real gain is that of the programs alone, without kernlap. The three take turns."""
    faulty_ns, cured_ns, predicted_ns = [], [], []
    for _ in range(ROUNDS):
        faulty_ns.append(int(execute(*_command(name), env=DEVICE).stdout))
        cured_ns.append(int(execute(*_command(name), "cured", env=DEVICE).stdout))
        execute(*PROFILE, *_command(name), env=DEVICE)
        findings = report_of("t.klap")["findings"]
        predicted_ns.append((findings[0]["expected_gain_ns"] or 0) if findings else 0)
    real_ns = statistics.median(faulty_ns) - statistics.median(cured_ns)
    return float(statistics.median(predicted_ns) / real_ns)


def predictions() -> None:
    ratios = []
    for name in PLANTED:
        ratios.append(_predicted_over_real(name))
        show(f"{name}: predicted gain over real gain", ratios[-1])
    near = sum(0.8 <= ratio <= 1.2 for ratio in ratios)
    show("share of predictions within 20%", near / len(ratios), least=0.9)
