"""Many ranks, many files."""

import json
import os
import resource
import shutil
from pathlib import Path

import pytest
from harness import KERNLAP, LAUNCHER, MS, Trace, execute, kernlap, require, scripted
from test_outputs import make_trace

MPI_ON_LOOPBACK = (
    "--allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo"
)


@pytest.mark.parametrize(
    ("output", "names"),
    [
        (["-o", "job.%r.klap"], "job.{}.klap"),
        (["-o", "job.klap"], "job.rank{}.klap"),
        ([], "sh.rank{}.klap"),
    ],
)
def test_four_ranks_give_four_files_and_one_table(output, names):
    program = f"exec {LAUNCHER} count=10 work=$((OMPI_COMM_WORLD_RANK == 2 ? 5000000 : 1000000))"
    launch = [require("mpirun"), *MPI_ON_LOOPBACK.split(), "-np", "4"]
    result = execute(*launch, KERNLAP, "run", *output, "--", "sh", "-c", program, env=scripted())
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Launches:") == 1
    assert sorted(path.name for path in Path().iterdir()) == [
        names.format(rank) for rank in range(4)
    ]

    row = Trace(".").kernel("spin")
    assert (row["count"], row["total_ns"]) == (40, 80 * MS)
    imbalance = [
        row["imbalance"][key] for key in ("min_ns", "mean_ns", "max_ns", "ratio", "slowest_rank")
    ]
    assert imbalance == [10 * MS, 20 * MS, 50 * MS, 2.5, 2]
    assert "2.50x   rank 2" in kernlap("report", ".").stdout
    events = Trace(*Path().glob("*.klap")).rows("kernel")
    assert len({(row["rank"], row["pid"], row["queue_id"]) for row in events}) == 4
    assert len({row["queue_id"] for row in events}) == 4
    assert (
        json.loads(kernlap("report", ".", "--rank", "1,2", "--format", "json").stdout)["launches"][
            "seen"
        ]
        == 20
    )


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_placeholders_take_the_rank_of_each_launcher(variable):
    pid = kernlap(
        "run", "-o", "%h-%r-%p-%%.klap", "--", "sh", "-c", "echo $PPID", env={variable: 7}
    ).stdout.strip()
    (path,) = Path().iterdir()
    run = Trace(path).report["runs"][0]
    assert (path.name, run["rank"]) == (f"{run['host']}-7-{pid}-%.klap", 7)


def test_a_batch_script_alone_in_its_job_gets_the_name_it_gave():
    kernlap("run", "-o", "a.klap", "--", "true", env={"SLURM_PROCID": 0, "SLURM_NTASKS": 1})
    assert Path("a.klap").exists()


def test_a_file_named_twice_counts_once(profile):
    path = profile(LAUNCHER, env=scripted()).trace.path
    assert Trace(path, path.parent, path.name).launches == {"timed": 100}


def test_a_trace_and_its_copy_count_once(profile):
    path = profile(LAUNCHER, env=scripted()).trace.path
    shutil.copy(path, "copy.klap")
    both = Trace(path, "copy.klap")
    assert (both.launches, both.warnings) == ({"timed": 100}, {"duplicate_trace"})
    assert len(both.rows("kernel")) == 100
    assert "100 seen" in kernlap("top", ".").stdout


def test_equal_ranks_on_a_device_each_are_in_balance():
    for rank in range(8):
        make_trace(f"{rank}.klap", 100, 1, rank, "host", 0, f"device={rank}")
    assert [row["imbalance"]["ratio"] for row in Trace(".").report["kernels"]] == [1.0] * 8
    assert kernlap("report", ".").stdout.count("1.00x") == 1


def test_a_pipe_in_a_folder_is_passed_over():
    make_trace("t.klap", 10, 1)
    os.mkfifo("pipe.klap")
    assert Trace(".").launches == {"timed": 10}
    assert "10 seen" in kernlap("top", ".").stdout
    kernlap("compare", ".", ".")


def test_top_follows_more_ranks_than_it_may_open_files():
    for rank in range(40):
        make_trace(f"{rank}.klap", 10, 1, rank, "host", 0)
    few_files = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))  # noqa: E731
    assert "400 seen" in kernlap("top", ".", preexec_fn=few_files).stdout
