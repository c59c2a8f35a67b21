"""The real-time benchmark's own machinery, on a tiny suite. It asserts no speed."""

import json
from pathlib import Path

import pytest
from gaze_support import room
from ros_support import isolated

from active_vision.library.images import write_image
from active_vision.sim.virtual_head import VirtualHead
from benchmarks import realtime_cases
from benchmarks.realtime_cases import Case, figures_of


@pytest.fixture
def suites(tmp_path, monkeypatch):
    clutter, frame = tmp_path / "clutter", VirtualHead(room().panorama).capture(0.0)[0]
    (clutter / "teach" / "cat").mkdir(parents=True)
    write_image(clutter / "teach" / "cat" / "cat.png", room().pictures["cat"][0])
    truth = {name: [{"name": "cat", "box": [0, 0, 99, 99]}] for name in ("first.bmp", "second.bmp")}
    for name in truth:
        write_image(clutter / name, frame)
    (clutter / "truth.json").write_text(json.dumps(truth))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
    monkeypatch.setattr(realtime_cases, "_MEASURED_S", 0.5)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("peer", [False, True])
def test_it_times_the_frames_that_the_product_or_the_peer_answers(suites, peer):
    with isolated():
        figures = figures_of(suites, Case(objects=1, tracking=True, one_process=True, peer=peer))
    assert figures.posterior_ms.min() > 0
    assert 0 < figures.processed_percent <= 100
    assert figures.cpu_ms > 0
    assert figures.resident_mb > 50
    assert (len(figures.fixation_ms) > 0, figures.tracking_percent > 0) == (not peer, not peer)
