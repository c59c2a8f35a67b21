"""Decide what the gaze does next. In order of priority: hold the target, verify, visit, watch motion, explore."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from active_vision.gaze.directions import angles_of
from active_vision.gaze.distraction import Distraction
from active_vision.gaze.explorer import FOVEAE_PER_LOOK, Explorer
from active_vision.gaze.frame import Frame
from active_vision.gaze.head import Head
from active_vision.gaze.messages import CHECK, EXPLORING, FOVEAL, FULL, NOT_FOUND, REST, TRACKING, VERIFYING
from active_vision.gaze.scene import Scene
from active_vision.gaze.track import Track

_MOST_FOVEAE = 3
_LOOKS_PER_FULL, _LOOKS_PER_FOVEAL = 4, 3
_STILL_TRACKING_S = 0.25
_RECOVERY_S = 2.0
_REFRESH_S, _CHANGED_REFRESH_S = 2.0, 0.3
_CHANGED_SCORE = 2.0
_SEARCH_EVERY_S = 0.11
_CENTRED_RAD = math.radians(1.0)
_VISIT_S, _PATIENCE_S = 0.2, 1.0
_LONGEST_VERIFYING_S = 0.7
_WATCH_SLACK_RAD = math.radians(6)


class Intent(NamedTuple):
    """What to do until the next frame."""

    state: str
    foveae: list[np.ndarray]
    effort: int
    attend: bool = True
    follow: Track | None = None
    goal_rad: tuple[float, float] | None = None
    """With neither this nor `follow`, the head stays."""


class Behaviour:
    """The gaze while it looks for one target, or for everything."""

    def __init__(
        self, scene: Scene, explorer: Explorer, distraction: Distraction, head: Head | None, target: str
    ) -> None:
        self._scene, self._explorer, self._distraction = scene, explorer, distraction
        self._head, self._target = head, target
        self._held: Track | None = None
        self._visiting: Track | None = None
        self._held_since_s = self._give_up_s = self._leave_s = self._best_score = -math.inf
        self._verifying_since_s = math.inf
        self._watch_rad: tuple[float, float] | None = None

    def decide(self, frame: Frame) -> Intent:
        intent = self._hold_target(frame) or self._verify(frame) or self._visit(frame) or self._watch(frame)
        if intent:
            self._explorer.interrupt()
            return intent
        scan = self._explorer.roam(frame)
        return Intent(self._searching, list(scan.foveae), scan.effort, scan.attend, goal_rad=self._explorer.goal_rad)

    def in_place(self, frame: Frame, state: str) -> Intent:
        """Perceive with the foveae alone, while the head is not this behaviour's to move."""
        self._held = self._visiting = None
        self._explorer.interrupt()
        return self._inspect(frame, state, self._open_tracks(frame), is_parked=True)

    @property
    def _searching(self) -> str:
        return NOT_FOUND if self._target and self._explorer.is_exhausted else EXPLORING

    @property
    def _verifying(self) -> str:
        """A search that has failed says so until the target is confirmed."""
        return NOT_FOUND if self._searching == NOT_FOUND else VERIFYING

    def _hold_target(self, frame: Frame) -> Intent | None:
        track, now_s = self._choose_target(frame), frame.stamp_s
        if track is None:
            return None
        self._visiting = None
        doubts = [] if frame.effort == REST else [each for each in self._open_tracks(frame) if each is not track]
        doubts = [each for each in doubts if each.is_confirmed or each.name == self._target]
        is_held = now_s - track.seen_s <= _STILL_TRACKING_S and track in self._scene.tracks
        is_easy = not self._needs_another_view(track, frame) and is_held and not track.is_in_doubt and not doubts
        foveae = [track.course.at(now_s), *(_next_look(each, now_s) for each in doubts[: _MOST_FOVEAE - 1])]
        return Intent(TRACKING if is_held else VERIFYING, foveae, CHECK if is_easy else FULL, False, track)

    def _needs_another_view(self, track: Track, frame: Frame) -> bool:
        """Features may offer one that fits better, which is likely once this one's score has fallen."""
        score = track.evidence.score
        self._best_score = score if frame.effort == FULL else max(self._best_score, score)
        wait_s = _CHANGED_REFRESH_S if score < self._best_score - _CHANGED_SCORE else _REFRESH_S
        return frame.stamp_s - self._explorer.full_look_s >= wait_s

    def _choose_target(self, frame: Frame) -> Track | None:
        """The copy of the target in hand while there is hope of it; else the one seen last."""
        if not self._target:
            return None
        held, now_s = self._held, frame.stamp_s
        copies = [track for track in self._scene.objects if track.name == self._target]
        if held is not None:
            held = next((track for track in copies if track.id == held.id), held)
            was_seen = held.seen_s >= self._held_since_s
            if now_s <= (held.seen_s + _RECOVERY_S if was_seen else self._give_up_s) and (was_seen or held in copies):
                self._held = held
                return held
            self._scene.lose(held)
            self._explorer.begin(self._target)
            copies = [track for track in copies if track is not held]
        self._held = max(copies, key=lambda track: track.seen_s, default=None)
        if self._held is not None:
            self._held_since_s, self._give_up_s = now_s, self._arrival_s(self._held, frame) + _PATIENCE_S
        return self._held

    def _verify(self, frame: Frame) -> Intent | None:
        """Keep the head still while foveae settle what is in view."""
        tracks = [] if frame.effort == REST or self._visiting else self._open_tracks(frame)
        tracks = [track for track in tracks if self._target in ("", track.name)]
        if self._explorer.is_under_way(frame):  # only a strong hypothesis is worth calling a saccade off
            tracks = [track for track in tracks if track.deserves_a_visit or (self._target and track.is_contested)]
        self._verifying_since_s = min(self._verifying_since_s, frame.stamp_s) if tracks else math.inf
        # Clutter that never stops proposing must not keep the head for good.
        if not tracks or (self._head and frame.stamp_s - self._verifying_since_s > _LONGEST_VERIFYING_S):
            return None
        return self._inspect(frame, self._verifying, tracks)

    def _visit(self, frame: Frame) -> Intent | None:
        """Centre each newly confirmed object, and each hypothesis that a better view might confirm."""
        if self._head is None:
            return None
        track, now_s = self._visiting, frame.stamp_s
        if track is not None:
            offsets = self._head.reachable(angles_of(track.course.at(now_s))) - frame.viewpoint.angles_rad
            if np.abs(offsets).max() < _CENTRED_RAD:
                self._leave_s = min(self._leave_s, now_s + _VISIT_S)
            if now_s >= self._leave_s or track not in self._scene.tracks:
                track.is_visited, track = True, None
        if track is None:
            waiting = [each for each in self._scene.tracks if each.deserves_a_visit and self._target in ("", each.name)]
            track = min(waiting, key=lambda each: math.dist(each.direction, frame.viewpoint.axis), default=None)
            if track is not None:
                self._leave_s = self._arrival_s(track, frame) + _PATIENCE_S
                track.reconsider()
        self._visiting = track
        if track is None:
            return None
        others = [each for each in self._open_tracks(frame) if each is not track]
        return self._inspect(frame, self._verifying, [track, *others])._replace(follow=track)

    def _watch(self, frame: Frame) -> Intent | None:
        direction = self._distraction.direction(frame.stamp_s)
        if direction is None:
            self._watch_rad = None
            return None
        pan_rad, tilt_rad = (self._head.reachable(angles_of(direction)) if self._head else np.zeros(2)).tolist()
        if self._watch_rad is None or math.dist(self._watch_rad, (pan_rad, tilt_rad)) > _WATCH_SLACK_RAD:
            self._watch_rad = pan_rad, tilt_rad
        scan = self._explorer.scan(frame, 1)
        return Intent(self._searching, [direction, *scan.foveae], scan.effort, goal_rad=self._watch_rad)

    def _inspect(self, frame: Frame, state: str, tracks: list[Track], is_parked: bool = False) -> Intent:
        """Foveae on the next salient points of some hypotheses, and any to spare wherever the search wants them."""
        foveae = [_next_look(track, frame.stamp_s) for track in tracks[:_MOST_FOVEAE]]
        if frame.effort == REST:
            return Intent(state, foveae, FULL, attend=False)
        is_elusive = any(track.is_in_doubt or track.course.is_moving for track in tracks)
        if self._target and self._head and tracks and not is_elusive:
            # The network's points settle most hypotheses; features, which may offer a better view, seldom need to.
            needs_features = tracks[0].is_contested or tracks[0].looks % _LOOKS_PER_FULL == 2
            return Intent(state, foveae, FULL if needs_features else CHECK, attend=False)
        if self._needs_search(frame, tracks):
            effort = FULL
        else:
            tracks = [track for track in tracks if not track.is_awaited(frame.stamp_s + frame.period_s)][:_MOST_FOVEAE]
            foveae = [_next_look(track, frame.stamp_s) for track in tracks]
            is_new = any(not each.is_confirmed and each.looks % _LOOKS_PER_FOVEAL == 1 for each in tracks)
            effort = FOVEAL if is_new else CHECK
        scan = self._explorer.scan(frame, max(FOVEAE_PER_LOOK - len(foveae), 0), is_parked)
        return Intent(state, [*foveae, *scan.foveae], max(effort, scan.effort), scan.attend)

    def _needs_search(self, frame: Frame, tracks: list[Track]) -> bool:
        """Whether the whole frame's matches might settle some open tracks.

        Searching one picture twice finds nothing new, unless a fovea has since come to the place.
        """
        is_stale, is_due = self._explorer.is_stale, frame.stamp_s - self._explorer.full_look_s >= _SEARCH_EVERY_S
        return any(
            each.is_nearly_confirmed
            or (each.course.is_moving and is_stale)
            or (each.is_missing and is_due and (is_stale or not each.misses))
            for each in tracks
        )

    def _open_tracks(self, frame: Frame) -> list[Track]:
        """Those that a fovea from this viewpoint could help to settle, the likeliest first."""
        tracks = [track for track in self._scene.tracks if track.is_open]
        tracks = [track for track in tracks if frame.viewpoint.sees(_next_look(track, frame.stamp_s))]
        tracks = [track for track in tracks if frame.viewpoint.sees(track.course.at(frame.stamp_s))]
        return sorted(tracks, key=lambda track: (self._target != track.name, -track.log_odds))

    def _arrival_s(self, track: Track, frame: Frame) -> float:
        """When the head should be on a track, even if it is half as fast as it claims."""
        if self._head is None:
            return frame.stamp_s
        move_rad = self._head.reachable(angles_of(track.direction)) - frame.viewpoint.angles_rad
        return frame.stamp_s + 2 * float(self._head.travel_s(move_rad)) + self._head.delay_s


def _next_look(track: Track, time_s: float) -> np.ndarray:
    return track.course.at(time_s) if track.next_look is None or track.course.is_moving else track.next_look
