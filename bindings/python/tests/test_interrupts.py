"""Ctrl-C, each time in a process of its own. Uninterrupted, the work here would take minutes or more."""

import textwrap
import time

import pytest
from support import INSIDE, python, run_script

PRELUDE = f"""
import os, signal, sys, threading, time
import numpy as np, kernlet as kl

signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
INSIDE = {INSIDE}

def press(*delays):
    for delay in delays:
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        timer.daemon = True
        timer.start()

def endless(**options):
    return kl.mandelbrot(64, 64, INSIDE, 2**32 - 1, **options)

def queue_endless(queue=None):
    return endless(out=kl.empty((64, 64), np.uint32), queue=queue)

def interrupt(work, presses=(0.3,)):
    start = time.monotonic()
    try:
        press(*presses)
        work()
    except KeyboardInterrupt as error:
        assert error.__context__ is None and time.monotonic() - start < 10
    else:
        raise AssertionError("it was not interrupted")

def still_works():
    x = kl.asarray(np.ones(10**6, np.float32), "cpu")
    x.device.default_queue.wait()
    return kl.dot(kl.add(x, x), x) == 2 * 10**6
"""

# What is queued first, and the call that is interrupted.
CALLS = {
    "mandelbrot": ("", "endless()"),
    "search": ("row = np.ones(2**22, np.float32)", "kl.search(np.broadcast_to(row, (10**6, len(row))), row, 1)"),
    "index search": (
        "index = kl.Index(512); index.add(np.ones((5000, 512))); queries = np.broadcast_to(1.0, (10**7, 512))",
        "index.search(queries, 1)",
    ),
    "index range search": (
        "index = kl.Index(512); index.add(np.ones((5000, 512))); queries = np.broadcast_to(1.0, (10**7, 512))",
        "index.range_search(queries, 513)",
    ),
    "index progress": ("", "kl.Index(1).add([1], progress=lambda done, total: time.sleep(100))"),
    "a call inside index progress": ("", "kl.Index(1).add([1], progress=lambda done, total: endless())"),
    "waiting for an index's turn": (
        "index, inside = kl.Index(1), threading.Event(); stay = lambda done, total: (inside.set(), time.sleep(100)); "
        "threading.Thread(target=index.add, args=([1], None, False, stay), daemon=True).start(); inside.wait()",
        "index.add([2])",
    ),
    "dot": ("x = np.broadcast_to(0.1, 2**42)", "kl.dot(x, x)"),
    "map": ("", "kl.map('while (x == 0) {} x = 1', x=np.zeros(4))"),
    "sum": ("x = np.broadcast_to(0.1, 2**42)", "kl.sum(x)"),
    "reduce": ("x = np.broadcast_to(0.1, 2**42)", "kl.reduce('max', 'x * i', x=x)"),
    "truth of a comparison": ("x = queue_endless()", "bool(x[0, 0] == 1)"),
    "wait": ("queue_endless()", "cpu.default_queue.wait()"),
    "event": ("queue_endless()", "cpu.default_queue.record().wait()"),
    "future": ("queue_endless(); future = cpu.default_queue.future()", "future.result()"),
    "numpy": ("x = queue_endless()", "x.numpy()"),
    "export": ("x = queue_endless()", "np.from_dlpack(x)"),
    "append": ("x = queue_endless()", "x.append(np.zeros(64, np.uint32))"),
    "reserve": ("x = queue_endless()", "x.reserve(10**5)"),
    "trim": ("queue_endless().close()", "cpu.trim()"),
    "closing a queue": ("queue = kl.Queue(); queue_endless(queue)", "queue.close()"),
    "closing shared memory": ("x = endless(out=kl.from_dlpack(np.empty((64, 64), np.uint32)))", "x.close()"),
    "being held back": (
        "x, y = queue_endless(), kl.zeros(1); [kl.add(y, y, out=y) for _ in range(4000)]",
        "[kl.add(y, y, out=y) for _ in range(10**7)]",
    ),
}


def run(script, **environment):
    return run_script(textwrap.dedent(script), prelude=PRELUDE, **{"KERNLET_DEVICE": "cpu"} | environment)


@pytest.mark.parametrize("call", CALLS)
def test_a_call_is_interrupted_and_the_next_works(call):
    before, interrupted = CALLS[call]
    script = f"""
        cpu = kl.Device("cpu")
        for _ in range(2):
            {before}
            interrupt(lambda: {interrupted}, [0.15])
            assert still_works()
    """
    run(script)


def test_a_compile_is_interrupted(nvrtc):
    script = """
        source = "".join(f"__global__ void k{i}(double* x) {{ *x = tgamma(*x + {i}); }}" for i in range(3000))
        kl.Program("__global__ void first() {}")
        interrupt(lambda: kl.Program(source))
        print(kl.Program("__global__ void next() {}").kernel_names)
    """
    assert run(script, KERNLET_CACHE_DIR="off") == "['next']\n"


def test_stopped_work_keeps_its_error_and_no_handle_is_left():
    script = """
        assert kl.live_handles() == 0
        counts = queue_endless()
        interrupt(counts.numpy)
        for _ in range(2):
            try:
                counts.numpy()
            except kl.CancelledError as error:
                print(error.status.name, error.operation)
        counts[...] = 4
        print(counts[0, 0].item())
        del counts
        print(kl.live_handles())
    """
    assert run(script) == "CANCELLED mandelbrot\n" * 2 + "4\n0\n"


def test_another_threads_work_goes_on_and_is_still_waited_for():
    script = """
        queue, counts = kl.Queue(), kl.zeros((1, 2), np.uint32)
        options = {"out": counts, "queue": queue}
        thread = threading.Thread(target=lambda: kl.mandelbrot(2, 1, INSIDE, 2 * 10**8, **options))
        thread.start()
        thread.join()
        def leave_the_block():
            with queue:
                queue.wait()
        interrupt(leave_the_block, [0.05])
        print(counts.tolist())
    """
    assert run(script) == "[[200000000, 200000000]]\n"


def test_a_programs_own_handler_runs_once_after_the_call():
    script = """
        import socket
        reader, writer = socket.socketpair()
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        signal.signal(signal.SIGINT, lambda number, frame: print(number, frame.f_lineno > 0, still_works()))
        press(0.05)
        print(kl.mandelbrot(2, 1, INSIDE, 2 * 10**8).tolist(), len(reader.recv(10)))
    """
    assert run(script) == "2 True True\n[[200000000, 200000000]] 1\n"


def test_a_second_press_overrules_a_programs_own_handler():
    script = """
        signal.signal(signal.SIGINT, lambda *_: print(still_works()))
        interrupt(endless, [0.2, 0.9])
        signal.signal(signal.SIGINT, lambda *_: sys.exit(print("bye")))
        press(0.2, 0.9)
        endless()
    """
    assert run(script) == "True\nbye\n"


def test_an_interrupt_is_not_lost_in_a_log_handler():
    script = """
        import logging
        logger = logging.getLogger("kernlet")
        logger.setLevel(logging.DEBUG)
        logger.addFilter(lambda _: signal.raise_signal(signal.SIGINT))
        with kl.LogForwarder():
            interrupt(lambda: kl.add(np.ones(1), np.ones(1)), [])
    """
    run(script)


def test_the_package_may_be_imported_by_another_thread():
    early = "import threading; t = threading.Thread(target=__import__, args=['kernlet']); t.start(); t.join()"
    run_script("interrupt(endless); assert still_works()", prelude=early + PRELUDE, KERNLET_DEVICE="cpu")


def test_a_child_that_another_thread_forked():
    script = """
        def fork():
            if os.fork() == 0:
                interrupt(endless)
                os._exit(0 if still_works() and kl.live_handles() == 0 else 1)
            print(os.wait()[1])
        threading.Thread(target=fork).start()
    """
    assert run(script) == "0\n"


@pytest.mark.parametrize("wait", ["queue.wait()", "time.sleep(100)"])
def test_the_process_exits_with_a_long_queue_and_the_profile_on(device, wait):
    script = f"""
        try:
            with kl.Queue() as queue:
                counts = kl.empty((1, 2), np.uint32)
                for _ in range(200):
                    kl.mandelbrot(2, 1, INSIDE, {10**7 if device.is_gpu else 2**32 - 1}, out=counts, queue=queue)
                press(0.2)
                {wait}
        except KeyboardInterrupt:  # Left uncaught, it would end the process by the signal, which prints no profile.
            print(time.monotonic())
    """
    result = python("-c", PRELUDE + textwrap.dedent(script), KERNLET_DEVICE=device.id, KERNLET_PROFILE="1")
    assert (result.returncode, "mandelbrot" in result.stderr) == (0, True), result.stderr
    assert time.monotonic() - float(result.stdout) < 10


def test_a_wait_for_the_gpu_returns_and_its_work_goes_on(gpu):
    script = """
        counts = kl.empty((1, 2), np.uint32)
        kl.mandelbrot(2, 1, INSIDE, 10, out=counts).numpy()
        for _ in range(10):
            kl.mandelbrot(2, 1, INSIDE, 10**7, out=counts)
        interrupt(counts.numpy, [0.02])
        print(counts.device.default_queue.done(), counts.tolist())
    """
    assert run(script, KERNLET_DEVICE="cuda") == "False [[10000000, 10000000]]\n"
