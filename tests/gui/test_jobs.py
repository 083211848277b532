import gc
import threading
import weakref

import numpy as np
import pytest

from poseviewer.gui.jobs import Jobs

PATIENCE_MS = 60_000


@pytest.fixture
def jobs(qapp):
    jobs = Jobs()
    yield jobs
    jobs.shut_down()


@pytest.mark.parametrize(("interrupt", "delivered"), [(True, [3]), (False, [0, 3])])
def test_the_newest_request_replaces_the_waiting_one(jobs, qtbot, interrupt, delivered):
    gate, results = threading.Event(), []
    for number in range(4):
        jobs.start("key", lambda _, number=number: gate.wait() and number, results.append, interrupt=interrupt)
    gate.set()
    qtbot.waitUntil(lambda: not jobs.running, timeout=PATIENCE_MS)
    assert results == delivered


def test_work_runs_off_the_ui_thread_and_results_arrive_on_it(jobs, qtbot):
    seen = []
    jobs.start("key", lambda _: threading.current_thread(), lambda t: seen.extend([t, threading.current_thread()]))
    qtbot.waitUntil(lambda: bool(seen), timeout=PATIENCE_MS)
    assert seen[0] is not threading.main_thread()
    assert seen[1] is threading.main_thread()


def test_a_cancelled_job_ends_without_a_result_or_an_error(jobs, qtbot):
    events = []

    def endless(progress):
        while True:
            progress.update(0.5)

    jobs.start("key", endless, events.append, on_error=events.append, on_end=lambda: events.append("ended"))
    jobs.cancel("key")
    qtbot.waitUntil(lambda: not jobs.running, timeout=PATIENCE_MS)
    assert events == ["ended"]


def test_an_error_reaches_the_user(jobs, qtbot):
    with qtbot.waitSignal(jobs.failed, timeout=PATIENCE_MS) as caught:
        jobs.start("key", lambda _: 1 / 0)
    assert isinstance(caught.args[0], ZeroDivisionError)


def test_a_finished_job_lets_go_of_its_frame_without_the_cycle_collector(jobs, qtbot):
    frame = np.zeros(3)
    alive = weakref.ref(frame)
    gc.disable()
    try:
        jobs.start("key", frame.__eq__)
        del frame
        qtbot.waitUntil(lambda: alive() is None, timeout=PATIENCE_MS)
    finally:
        gc.enable()
    assert not jobs.running
