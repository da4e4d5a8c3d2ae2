"""Threads, forks and exits. What could hang or crash runs in a process of its own."""

import concurrent.futures
import subprocess
import sys
import textwrap
import threading

import numpy as np
import pytest

import trellis
from oracle import stacked, values

START = """
import atexit, os, sys, threading
import numpy as np
import trellis
beside, diagonal, b = np.ones((900, 49, 2, 2)), np.tile(9 * np.eye(2), (900, 50, 1, 1)), np.ones((900, 50, 2))
lu = trellis.factor(beside, diagonal, beside)
x = lu.solve(b)
def keep_solving():
    while True:
        trellis.solve(beside, diagonal, beside, b)
"""


def run(script):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", START + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_exits_cleanly_with_live_objects_and_threads():
    assert "True" in run("""
        import ctypes
        structure = trellis.Structure(np.arange(50000) % 5)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((lu, structure)))
        threading.Thread(target=keep_solving, daemon=True).start()
        atexit.register(lambda: print(np.array_equal(lu.solve(b), x)))
    """)


def test_a_forked_child_solves_or_says_why_not():
    printed = run("""
        threading.Thread(target=keep_solving, daemon=True).start()
        for _ in range(3):
            if (child := os.fork()) == 0:
                try:
                    structure = trellis.Structure(np.arange(50000) % 5)
                    print(np.allclose(lu.solve(b), x) and np.allclose(trellis.solve(beside, diagonal, beside, b), x))
                except RuntimeError as error:
                    print(error)
                sys.exit()
            assert os.waitpid(child, 0)[1] == 0
    """)
    assert printed.count("spawn" if trellis.has_device() else "True") == 3


def test_threads_share_a_factorization(rng):
    lu, vectors = (
        trellis.factor(*stacked(rng, (200,), 30, 3, periodic=True), periodic=True),
        values(rng, (16, 200, 30, 3)),
    )
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lu.solve, vectors)), list(map(lu.solve, vectors)))


def test_the_gil_is_released(rng):
    lu, go, seen = trellis.factor(*stacked(rng, (4,), 4, 100)), threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and seen.append(True))
    other.start()
    # The other thread can then run only where this one lets go, which nothing but the solver does.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(1000):
            if not seen:
                lu.rcond()
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_caller_sets_the_threads(rng):
    default, bands, b = trellis.get_num_threads(), stacked(rng, (50,), 40, 9), values(rng, (50, 40, 9))
    trellis.set_num_threads(1)
    try:
        assert trellis.get_num_threads() == 1
        lu = trellis.factor(*bands)
        trellis.set_num_threads(3)
        lu.refactor(*bands)
        assert np.allclose(trellis.multiply(*bands, lu.solve(b)), b)
        with pytest.raises(ValueError, match="-1 threads"):
            trellis.set_num_threads(-1)
    finally:
        trellis.set_num_threads(0)
    assert trellis.get_num_threads() == default
