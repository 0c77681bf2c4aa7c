"""An exception from a signal handler, as from Ctrl-C, has no effect on later calls."""

import contextlib
import itertools
import os
import signal
import sys
import threading

import numpy as np
import pytest
from residuals import assert_solution
from test_linalg import random

import hyla
from hyla import _library, linalg

A, B = random("float64", 6, 6), random("float64", 6)
PACKAGE_DIRECTORY = os.path.dirname(hyla.__file__)


def assert_no_state_remains():
    assert not _library.load_library().hyla_dry_run(False), "the thread is in dry-run mode"
    assert not _library.load_library().hyla_graph_record(None), "the thread is recording"
    hyla.release()
    assert hyla.count("device_bytes") == 0


def interrupt_everywhere(function):
    """Calls `function` repeatedly, with a KeyboardInterrupt at each successive entry to or return
    from a function of the package. Yields while each exception, and so its frames, are alive."""
    for event_count in itertools.count():
        events = itertools.count(event_count, -1)

        def raise_at_event(frame, event, argument, events=events):
            is_in_package = frame.f_code.co_filename.startswith(PACKAGE_DIRECTORY)
            if is_in_package and event in ("call", "return") and next(events) == 0:
                raise KeyboardInterrupt

        sys.setprofile(raise_at_event)
        try:
            function()
        except KeyboardInterrupt:
            yield
        else:
            assert event_count > 50 and next(events) >= 0, "an interrupt was ignored"
            return
        finally:
            sys.setprofile(None)


def test_interrupt_anywhere_in_solve(offloading):
    for _ in interrupt_everywhere(lambda: linalg.solve(A, B)):
        assert_no_state_remains()
    with offloading():
        assert_solution(linalg.solve(A, B), A, B)


def test_interrupt_anywhere_in_factorization():
    """An interrupted constructor's object is freed with the exception."""
    for _ in interrupt_everywhere(lambda: linalg.LU(A)):
        pass
    assert_no_state_remains()


def test_kept_factors_survive_interrupts():
    with linalg.LU(A) as factors:
        for _ in interrupt_everywhere(lambda: factors.solve(2 * B)):
            assert_solution(factors.solve(B), A, B)
    assert_no_state_remains()


@pytest.fixture
def busy_thread():
    """A second thread makes this one wait for the GIL after each call into the library, so that
    most signals are handled at those points."""
    is_done, switch_interval = threading.Event(), sys.getswitchinterval()

    def spin():
        while not is_done.is_set():
            pass

    sys.setswitchinterval(1e-4)
    thread = threading.Thread(target=spin)
    thread.start()
    yield
    is_done.set()
    thread.join()
    sys.setswitchinterval(switch_interval)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_signals_in_a_loop_of_solves(busy_thread, offloading):
    """Python ignores an exception that is raised in a finalizer, so the loop is bounded."""
    previous_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.geomspace(1e-5, 1e-2, 100):
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                while signal.getitimer(signal.ITIMER_REAL)[0] > 0:
                    linalg.solve(A, B)
                signal.raise_signal(signal.SIGALRM)
            assert_no_state_remains()
        with offloading():
            assert_solution(linalg.solve(A, B), A, B)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
