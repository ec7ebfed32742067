import threading

import plain_model
import pytest

from uw_restore_ros.engine import backends
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.supervisor import Choice, Supervisor
from uw_restore_ros.media.dive import simulated_dive


@pytest.fixture
def loads(monkeypatch):
    """The `threads` of each CPU back end that is opened. Opening waits for `loads.gate`."""

    class Loads(list):
        gate, begun = threading.Event(), threading.Event()

    def open_cpu(model, threads, real=backends._OPENERS["cpu"]):
        opened.append(threads)
        opened.begun.set()
        assert opened.gate.wait(60)
        return real(model, threads)

    opened = Loads()
    monkeypatch.setitem(backends._OPENERS, "cpu", open_cpu)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    return opened


def settled(supervisor):
    for thread in threading.enumerate():
        if thread.name == "load":
            thread.join()
    return supervisor


def test_auto_opens_the_cpu_once_and_says_why_it_was_chosen(loads, tmp_path):
    loads.gate.set()
    supervisor = Supervisor(print)
    supervisor.load(Choice(plain_model.write(tmp_path), "auto", 1))
    assert settled(supervisor).restorer.backend == "cpu"
    assert loads == [1]
    assert "cpu is the best" in supervisor.backend_reason
    assert "tensorrt cannot run" in supervisor.backend_reason


@pytest.mark.parametrize("backend", ["auto", "cpu"])
def test_of_the_changes_made_during_a_load_only_the_last_is_loaded(loads, tmp_path, backend):
    supervisor, model = Supervisor(print), plain_model.write(tmp_path)
    requests = [supervisor.load(Choice(model, backend, 1))]
    assert loads.begun.wait(60)
    requests += [supervisor.load(Choice(model, backend, threads)) for threads in range(2, 61)]
    loads.gate.set()
    assert settled(supervisor).choice.threads == 60
    assert loads == [1, 60] and all(request.is_set() for request in requests)


def test_the_water_stays_as_it_is_while_it_is_held():
    supervisor, blue = Supervisor(print), next(simulated_dive())[1][::4, ::4]
    supervisor.load(Choice("hybrur-rt", "cpu", 1)).wait()
    waters = []
    for stamp, (frame, hold) in enumerate([(blue, False), (blue // 2, True), (blue // 2, False)]):
        supervisor.restore(frame, stamp, None, Settings(hold_water=hold))
        waters.append(supervisor.restorer.water)
    assert waters[1] == pytest.approx(waters[0]) and waters[2] != pytest.approx(waters[0])
