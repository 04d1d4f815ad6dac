"""The program's callbacks run only where they would run alone."""

import textwrap

import pytest
from harness import POCL, VENDORS, scripted

RUSTICL = {"OCL_ICD_VENDORS": VENDORS / "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"}

# The callback needs a lock that the main thread may hold, and notes the thread that it ran on.
LOCKING_CALLBACK = """
import threading
lock, ran, threads = threading.Lock(), threading.Event(), []
def locking(*_):
    threads.append(open("/proc/thread-self/comm").read().strip())
    with lock:
        ran.set()
on_event = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)(locking)
on_destruction = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(locking)
kernel = new_kernel(work=1000)
"""

WHILE_HOLDING_THE_LOCK = {
    "enqueue": "launch(kernel, 3000)",
    "sleep": "time.sleep(0.12)",
    "finish": "finish()",
    "wait": "wait(launch(kernel, event=True))",
    "read": "do('EnqueueReadBuffer', queue, buffer, 1, 0, 4, sizes(0), 0, None, None)",
    "other queue": "wait(launch(kernel, on=new_queue(), after=event, event=True))",
    "reference count": "info('CommandQueue', queue, 0x1092, c_uint)",
}


@pytest.mark.parametrize("activity", WHILE_HOLDING_THE_LOCK)
def test_a_driver_whose_queries_run_due_callbacks_runs_them_on_its_own_thread(script, activity):
    run = script(
        LOCKING_CALLBACK
        + textwrap.dedent(f"""
        with lock:
            event = launch(kernel, event=True)
            do("SetEventCallback", event, 0, on_event, None)
            {WHILE_HOLDING_THE_LOCK[activity]}
        ran.wait(); finish(); print(threads)"""),
        env=scripted(late_callbacks=200_000_000),
    )
    assert run.stdout == "['driver']\n"
    assert set(run.trace.launches) == {"timed"}


@pytest.mark.parametrize("activity", ["enqueue", "sleep"])
def test_a_driver_that_holds_the_events_lock_during_a_callback(script, activity):
    run = script(
        LOCKING_CALLBACK
        + textwrap.dedent(f"""
        with lock:
            gate = user_event()
            event = launch(kernel, after=gate, event=True)
            do("SetEventCallback", event, 0, on_event, None)
            do("SetUserEventStatus", gate, 0); do("Flush", queue)
            while not threads:
                time.sleep(0.001)
            {WHILE_HOLDING_THE_LOCK[activity]}
        ran.wait(); finish(); print("done")"""),
        env=RUSTICL,
    )
    assert run.stdout == "done\n"
    assert run.trace.launches == {"suspect": 3001 if activity == "enqueue" else 1}


@pytest.mark.parametrize("activity", ["enqueue", "sleep", "finish"])
def test_releasing_an_event_runs_no_destructor_inside_the_programs_call(script, activity):
    run = script(
        LOCKING_CALLBACK
        + textwrap.dedent(f"""
        with lock:
            doomed, gate = new_buffer(), user_event()
            do("SetMemObjectDestructorCallback", doomed, on_destruction, None)
            launch(kernel, after=gate)
            do("EnqueueFillBuffer", queue, doomed, sizes(0), 4, 0, 4, 0, None, None)
            do("ReleaseMemObject", doomed); do("SetUserEventStatus", gate, 0)
            {WHILE_HOLDING_THE_LOCK[activity]}
            finish()
        ran.wait(); print(len(threads))"""),
    )
    assert run.stdout == "1\n"


@pytest.mark.parametrize("driver", [scripted(), POCL], ids=["scripted", "pocl"])
def test_what_a_callback_told_of_survives_an_abrupt_end(script, driver):
    run = script(
        """
        end = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)(lambda *_: os._exit(0))
        kernel, gate = new_kernel(work=1000), user_event()
        launch(kernel, after=gate)
        do("SetEventCallback", launch(kernel, 9, event=True), 0, end, None)
        do("SetUserEventStatus", gate, 0); do("Flush", queue); time.sleep(100)""",
        env=driver,
    )
    assert run.trace.launches == {"timed": 10}


def test_a_callback_may_ask_for_a_status_and_enqueue(script):
    run = script(
        """
        import threading
        kernel, gate, ran = new_kernel(), user_event(), threading.Event()
        def chain(event, *_):
            print(info("Event", c_void_p(event), 0x11D3, c_int), launch(kernel)); ran.set()
        chained = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)(chain)
        do("SetEventCallback", launch(kernel, after=gate, event=True), 0, chained, None)
        do("SetUserEventStatus", gate, 0); ran.wait(); finish()""",
    )
    assert run.stdout == "0 0\n"
    assert run.trace.launches == {"timed": 2}


def test_the_status_of_an_unfinished_command_is_never_asked_for(script):
    """Some drivers answer that question by flushing, or by enqueueing a marker."""
    run = script(
        """
        kernel, gate = new_kernel(), user_event()
        first = launch(kernel, event=True)
        launch(kernel, after=gate); launch(kernel, 500)
        wait(first); time.sleep(0.15)
        do("SetUserEventStatus", gate, 0); finish()""",
        env=scripted(nagging=1),
    )
    assert run.stdout == "asked about unfinished events: 0\n"
    assert run.trace.launches == {"timed": 502}


def test_a_failed_command_that_nobody_asks_about_holds_up_no_later_one(script):
    run = script(
        """
        launch(new_kernel("broken", fault=ERROR)); launch(new_kernel(work=1000), 3)
        time.sleep(0.5); os._exit(0)"""
    )
    assert run.trace.launches == {"failed": 1, "timed": 3}


def test_times_survive_an_end_inside_a_callback_that_was_set_too_late(script):
    run = script(
        """
        end = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)(lambda *_: os._exit(0))
        kernel = new_kernel(work=1); launch(kernel); finish()
        event = launch(kernel, 3, event=True)
        do("Flush", queue); time.sleep(0.02)
        do("SetEventCallback", event, 0, end, None); time.sleep(100)""",
        env=POCL,
    )
    assert run.trace.launches == {"timed": 4}


def test_the_destructor_of_a_buffer_that_is_no_longer_in_use_runs_in_its_release(script):
    run = script(
        """
        import threading
        threads = []
        note = lambda *_: threads.append(threading.get_ident())
        on_destruction = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(note)
        for _ in range(30):
            doomed = new_buffer()
            do("SetMemObjectDestructorCallback", doomed, on_destruction, None)
            do("EnqueueFillBuffer", queue, doomed, sizes(0), 4, 0, 4, 0, None, None)
            do("Flush", queue); time.sleep(0.008)
            do("ReleaseMemObject", doomed); finish()
        # On a busy machine, a few fills have not ended by then.
        print(len(threads), threads.count(threading.get_ident()) > 15)""",
        env=RUSTICL,
    )
    assert run.stdout == "30 True\n"
