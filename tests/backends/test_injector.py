"""`kernlap run` adds its agents to the variables that the user, or an outer run, has set."""

from pathlib import Path

from harness import BUILD, kernlap

LAYER = BUILD / "lib/libkernlap_opencl.so"


def variables_of_run(folder, *options, env):
    listing = folder / "variables"
    kernlap("run", "-o", folder / "t.klap", "--env-file", listing, *options, "--", "true", env=env)
    return dict(line.split("=", 1) for line in Path(listing).read_text().splitlines())


def test_the_agent_goes_first_and_replaces_that_of_another_installation(tmp_path):
    layers = "/a/users.so:/old/libkernlap_opencl.so:/b/users.so"
    found = variables_of_run(tmp_path, env={"OPENCL_LAYERS": layers})
    assert found["OPENCL_LAYERS"] == f"{LAYER}:/a/users.so:/b/users.so"


def test_a_run_inside_a_run_lists_nothing_twice(tmp_path):
    outer = variables_of_run(tmp_path, env={})
    inner = variables_of_run(tmp_path, env=outer)
    assert inner.pop("KERNLAP_SESSION") != outer.pop("KERNLAP_SESSION")
    assert inner == outer


def test_without_the_preload_the_sanitizer_needs_no_option(tmp_path):
    found = variables_of_run(tmp_path, "--no-preload", env={})
    assert {"LD_PRELOAD", "ASAN_OPTIONS"} & set(found) == set()
    assert found["OPENCL_LAYERS"] == str(LAYER)
