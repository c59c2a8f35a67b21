import cv2
import numpy as np
import pytest
from library_support import card, names_found, on_table, run_json, table

import active_vision as av
from active_vision.library.footage import MOST_CHOSEN, Footage
from active_vision.library.separation import Box
from active_vision.library.video import VideoWriter, opened_video


def noisy(frame, seed):
    return cv2.add(frame, np.random.default_rng(seed).integers(0, 5, frame.shape, np.uint8))


def shots_of(frames, **options):
    footage = Footage("camera", **options)
    for number, frame in enumerate(frames):
        footage.add(frame, number)
    return {round(float(shot.source.split()[2])): shot for shot in footage.shots()}


def test_each_side_gives_one_view_and_blurred_or_empty_frames_give_none():
    sides = [on_table(card(seed))[0] for seed in (1, 2, 3)]
    frames = [table(), sides[0], sides[0], cv2.blur(sides[1], (15, 1)), sides[1], sides[2], sides[0]]
    frames.append(cv2.blur(on_table(card(4))[0], (1, 17)))
    chosen = shots_of([noisy(frame, seed) for seed, frame in enumerate(frames)])
    assert sorted(1 if number in (2, 6) else number for number in chosen) == [1, 4, 5]


def test_a_brief_view_in_long_footage_is_kept_and_the_count_is_limited():
    assert len(shots_of([card(1)] * 100 + [card(2)] + [card(1)] * 100, whole=True)) == 2
    assert 8 < len(shots_of([card(seed, 60, 60) for seed in range(60)], whole=True)) <= MOST_CHOSEN


@pytest.mark.parametrize("box", [None, Box(20, 20, 140, 150)], ids=["by its motion", "by a box"])
def test_an_object_off_centre_is_told_from_a_still_one_in_the_middle(box):
    ground = on_table(card(9), (230, 170))[0]
    chosen = shots_of([on_table(card(seed), (80, 85), zoom=0.65, ground=ground)[0] for seed in (1, 2, 3)], box=box)
    library = av.Library()
    library.add_views("turned", [shot.view for shot in chosen.values()])
    assert len(chosen) == 3
    assert (names_found(library, on_table(card(2))[0]), names_found(library, ground)) == (["turned"], [])


def test_footage_of_a_bare_table_is_refused():
    with pytest.raises(av.InputError, match="cannot tell the object"):
        shots_of([noisy(table(), seed) for seed in range(2)])


def test_a_video_is_taught_from_and_searched_frame_by_frame(tmp_path):
    video = tmp_path / "Turning 1.MP4"
    with VideoWriter(video, 10) as writer:
        for seed in (1, 1, 2, 2):
            writer.write(on_table(card(seed))[0])
    [report] = run_json("teach", tmp_path / "library", "box", video)
    assert report["objects"][0]["views"] == 2
    lines = run_json("find", tmp_path / "library", video, "--annotate", tmp_path)
    assert [(line["seconds"], line["objects"][0]["name"]) for line in lines] == [(n / 10, "box") for n in range(4)]
    assert len(run_json("find", tmp_path / "library", tmp_path / "Turning 1.found.mp4")) == 4


def test_frames_after_a_damaged_stretch_are_read_with_their_own_times(tmp_path):
    path = tmp_path / "a.mp4"
    with VideoWriter(path, 10) as writer:
        for seed in range(60):
            writer.write(card(seed, 96, 64))
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 3)
    path.write_bytes(content)
    with opened_video(path) as video:
        times_s, frames = zip(*video.timed_frames, strict=True)
    assert len(frames) < 58
    assert times_s[-1] == pytest.approx(5.9)
    assert cv2.absdiff(frames[-1], card(59, 96, 64)).mean() < 15
