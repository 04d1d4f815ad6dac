"""The installed Python package's zones, in asyncio tasks, generators and threads."""

import asyncio
import contextlib
import threading
import time

import kernlap
import pytest

# Converting the host's ticks may move a time by a little.
SLACK_NS = 20_000


@pytest.fixture
def witness(tmp_path):
    """Records the test. A zone's body calls this first and last, and the zones are then held
    against those moments: each must hold its own body, and no end may belong to another zone."""
    bodies = {}
    with kernlap.record(tmp_path / "zones.klap"):
        yield lambda key: bodies.setdefault(key, []).append(time.monotonic_ns())
    events = kernlap.load(tmp_path / "zones.klap").to_pandas()
    zones = sorted(zip(events.start_ns, events.end_ns, strict=True))
    bodies = sorted(bodies.values())
    assert len(zones) == len(bodies) > 1
    for (start, end), (first, last) in zip(zones, bodies, strict=True):
        assert start - SLACK_NS <= first
        assert last <= end + SLACK_NS
    by_end = sorted(range(len(zones)), key=lambda index: zones[index][1])
    assert by_end == sorted(range(len(bodies)), key=lambda index: bodies[index][1])


@pytest.fixture(params=["own", "shared"])
def zone(request):
    """Gives a zone object: a new one for each block, or the same one for all."""
    shared = kernlap.zone("work")
    return lambda: shared if request.param == "shared" else kernlap.zone("work")


def pause():
    time.sleep(0.001)


@pytest.mark.parametrize("through_a_wrapper", [False, True])
def test_tasks_that_end_in_another_order_than_they_began(witness, zone, through_a_wrapper):
    def entered():
        if not through_a_wrapper:
            return zone()
        stack = contextlib.ExitStack()
        stack.enter_context(zone())
        return stack

    async def task(turns):
        with entered():
            witness(turns)
            for _ in range(turns):
                pause()
                await asyncio.sleep(0)
            witness(turns)

    async def main():
        await asyncio.gather(*map(task, [2, 1, 4, 5, 3]))

    asyncio.run(main())


def test_generators_that_take_turns_and_end_on_another_thread(witness, zone):
    def generate(key):
        with zone():
            witness(key)
            yield
            pause()
            witness(key)

    generators = [generate(key) for key in range(3)]
    for generator in generators:
        next(generator)
    next(generators[0], None)
    thread = threading.Thread(target=next, args=(generators[1], None))
    thread.start()
    thread.join()
    next(generators[2], None)


def test_a_recursion(witness, zone):
    def descend(depth):
        with zone():
            witness(depth)
            if depth > 0:
                descend(depth - 1)
            pause()
            witness(depth)

    descend(3)
