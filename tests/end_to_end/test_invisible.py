"""The program must not notice."""

import pytest
from harness import LAUNCHER, MS, POCL, cl_script, execute, scripted


def test_a_queue_without_profiling_answers_as_without_kernlap(script):
    text = """
        kernel = new_kernel()
        lists = [None, [0], [0x1093, 0, 0], [0x1093, OUT_OF_ORDER, 0], [0x1093, PROFILING, 0]]
        made = [make("CreateCommandQueueWithProperties", context, devices[0], it and sizes(*it)) for it in lists]
        for it in [queue, *made]:
            listed, size = sizes(*[9] * 5), c_size_t()
            code = call("GetCommandQueueInfo", it, 0x1098, 40, listed, byref(size))
            print(info("CommandQueue", it, 0x1093), code, list(listed), size.value)
            event = launch(kernel, on=it, event=True)
            finish(it); time.sleep(0.05)
            print(call("GetEventProfilingInfo", event, 0x1282, 8, sizes(0), None))
            print(info("Event", event, 0x11D2, c_uint))"""
    run = script(text, env=POCL)
    assert run.stdout == execute(*cl_script(text), env=POCL).stdout
    assert run.stdout.count("-7\n") == 5
    assert run.trace.launches == {"timed": 6}


def test_the_layers_reference_to_a_running_event_is_hidden(script):
    text = "print(info('Event', launch(new_kernel(work=1000 * MS), event=True), 0x11D2, c_uint))"
    assert script(text).stdout == "1\n"


def test_a_refused_or_failed_launch_gives_its_code_and_no_time(script):
    run = script(
        """
        print(launch(new_kernel("refused", fault=REFUSE), 2))
        print(wait(launch(new_kernel("broken", MS, fault=ERROR), event=True)))
        launch(new_kernel("fine", MS)); finish()"""
    )
    assert run.stdout.split() == ["-5", "-14"]
    assert run.trace.launches == {"timed": 1, "failed": 3}
    assert run.trace.counts == {"fine": 1, "broken": 1, "refused": 0}
    assert run.trace.kernel("broken")["total_ns"] is None


def test_bad_arguments_get_the_drivers_own_answer(script):
    text = """
        kernel, none = new_kernel(), (0, None, None)
        print(call("EnqueueNDRangeKernel", queue, kernel, 99, None, sizes(1), None, *none))
        print(call("EnqueueNDRangeKernel", None, kernel, 1, None, sizes(1), None, *none))
        print(launch(kernel, size=(7,), local=(2,)), call("Finish", None), call("WaitForEvents", 0, None))
        print(call("EnqueueReadImage", queue, buffer, 1, None, None, 0, 0, None, *none))"""
    run = script(text, env=POCL)
    assert run.stdout == execute(*cl_script(text), env=POCL).stdout
    assert run.trace.launches == {"failed": 3}


def test_handles_released_at_once_and_used_again(script):
    run = script(
        """
        for number in range(1, 101):
            own, kernel = new_queue(), new_kernel(f"k{number}", 1000 * number)
            do("ReleaseEvent", launch(kernel, on=own, event=True))
            do("ReleaseKernel", kernel); do("ReleaseCommandQueue", own)
        do("ReleaseContext", context); time.sleep(0.01)""",
        env=scripted(leaks=1),
    )
    totals = {row["name"]: row["total_ns"] for row in run.trace.report["kernels"]}
    assert totals == {f"k{number}": 1000 * number for number in range(1, 101)}
    assert run.stdout == "live events: 0\n"


@pytest.mark.asan
@pytest.mark.parametrize("wait", ["finish", "events", "callback", "flush"])
def test_no_event_is_leaked(profile, wait):
    run = profile(LAUNCHER, f"wait={wait}", "count=1000", env=scripted(leaks=1))
    assert run.stdout.endswith("live events: 0\n")


@pytest.mark.parametrize("properties", ["0", "OUT_OF_ORDER"])
def test_a_kernel_behind_a_user_event_holds_nothing_up(script, properties):
    run = script(
        f"""
        stuck, late, gate = new_queue({properties}), new_queue(), user_event()
        launch(new_kernel("never"), on=stuck, after=user_event())
        launch(new_kernel("late", MS), on=late, after=gate)
        free = stuck if {properties} else queue
        for _ in range(200):
            wait(launch(new_kernel("free", 1000), on=free, event=True))
        do("SetUserEventStatus", gate, 0); finish(late); os._exit(0)"""
    )
    assert run.trace.launches == {"timed": 201, "unfinished": 1}
    assert run.trace.kernel("late")["total_ns"] == MS


def test_the_program_gets_no_new_descriptor_or_signal_setting(profile):
    text = """
        launch(new_kernel()); finish()
        print(sorted(os.listdir("/proc/self/fd")))
        print([line for line in open("/proc/self/status") if line.startswith(("SigBlk", "SigIgn", "SigCgt"))])"""
    warm_up = (
        "import _thread; _thread.start_new_thread(int, ())\n"  # glibc's own signal for threads
    )
    command = cl_script(warm_up + "\n".join(line.strip() for line in text.splitlines()))
    assert profile(*command, env=scripted()).stdout == execute(*command, env=scripted()).stdout


def test_a_program_that_closes_every_descriptor_is_still_recorded(script):
    run = script(
        """
        kernel = new_kernel()
        launch(kernel); finish(); os.closerange(3, 1000); time.sleep(0.5); launch(kernel); finish()"""
    )
    assert run.trace.launches == {"timed": 2}
