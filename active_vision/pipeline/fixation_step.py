"""The fixation step: it alone accumulates evidence, and it owns ids, confirmation, memory and the head."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from active_vision.errors import InputError
from active_vision.gaze.base_motion import BaseMotion
from active_vision.gaze.behaviour import Behaviour, Intent
from active_vision.gaze.camera import Camera
from active_vision.gaze.context_prior import ContextPrior
from active_vision.gaze.directions import angles_of, direction_of, unit
from active_vision.gaze.distraction import Distraction
from active_vision.gaze.explorer import Explorer
from active_vision.gaze.field import field_of
from active_vision.gaze.frame import Frame
from active_vision.gaze.head import Head, HeadCommand
from active_vision.gaze.lateness import Lateness
from active_vision.gaze.messages import (
    CHECK,
    COARSE,
    EXPLORING,
    FULL,
    IDLE,
    PAUSED,
    REST,
    TRACKING,
    Decision,
    Request,
    Status,
)
from active_vision.gaze.scene import Scene
from active_vision.gaze.search_map import SearchMap
from active_vision.gaze.steering import Steering
from active_vision.gaze.track import Track
from active_vision.pipeline.observation import Observation

LOOK_AT_S = 2.0
"""How long the head stays where `look_at` sent it."""
_CLOCK_JUMP_S = 0.5
_MOST_NAMES_LISTED = 100


class FixationStep:
    """Takes an observation of each frame and decides the next look. With no head, only the foveae move.

    `idle` keeps the head still while there is no target. The other inputs take effect at the next frame.
    """

    def __init__(self, names: Iterable[str], head: Head | None, idle: bool = False) -> None:
        self._names, self._head, self._is_idle = set(names), head, idle
        self._target, self._is_paused = "", False
        self.contexts = ContextPrior()
        self._scene, self._lateness = Scene(), Lateness()
        self._followed: Track | None = None
        self._steering = Steering(head) if head else None
        self._camera: Camera | None = None
        self._look_at: np.ndarray | None = None
        self._look_until_s: float | None = None
        self._stamp_s = self._faded_s = -math.inf
        self._status: Status | None = None

    def set_target(self, name: str) -> None:
        """Look for this object, or with "" for all. Naming the target again restarts a search for it."""
        if name and name not in self._names:
            known = sorted(self._names)
            listed = ", ".join(known[:_MOST_NAMES_LISTED]) + ", ..." * (len(known) > _MOST_NAMES_LISTED)
            raise InputError(f"no object is named {name!r}; the library holds: {listed or 'nothing'}")
        self._target, self._look_at = name, None
        self._begin()

    def set_names(self, names: Iterable[str]) -> None:
        """The library has changed. Forgotten objects are dropped, and new ones are searched for everywhere."""
        earlier, self._names = self._names, set(names)
        self._scene.keep_only(self._names)
        if self._target and self._target not in self._names:
            self.set_target("")
        elif not self._target and self._names - earlier:
            self._begin()

    def look_at(self, direction: Sequence[float] | np.ndarray) -> None:
        """Turn to a direction, of any length, and stay there for LOOK_AT_S. It overrides all but a pause."""
        vector = np.asarray(direction, float)
        if vector.shape != (3,) or not np.isfinite(vector).all() or not vector.any():
            raise InputError(f"look_at needs three finite numbers, not all zero, but got {vector.tolist()}")
        if not self._is_paused:
            self._look_at, self._look_until_s = unit(vector / np.abs(vector).max()), None

    def set_paused(self, paused: bool) -> None:
        """Stop the head, or let it move again. Recognition goes on."""
        if paused != self._is_paused:
            self._is_paused, self._look_at, self._status = paused, None, None

    def set_idle(self, idle: bool) -> None:
        if idle != self._is_idle and not self._target:
            self._status = None
        self._is_idle = idle

    def clear_memory(self) -> None:
        """Forget every object and every look, as when the robot has moved. Ids are never reused."""
        self._scene.keep_only(())
        self._camera, self._status = None, None

    def follow_base(self, motion: BaseMotion, pose: np.ndarray, time_s: float) -> None:
        """Before a step, give the robot's 4x4 pose in the room. Memory is carried along, or else dropped."""
        tracks = list(dict.fromkeys([*self._scene.tracks, *filter(None, [self._followed])]))
        stale, is_elsewhere = motion.follow(tracks, pose, time_s)
        for track in stale:
            if track.is_confirmed:
                self._scene.lose(track)
            elif track in self._scene.tracks:
                self._scene.tracks.remove(track)
        if self._camera is not None and (is_elsewhere or self._followed in stale):
            status, self._followed = self._status, None
            self._begin()
            self._status = status

    def stop(self, now_s: float) -> HeadCommand | None:
        """A command that brings the head to rest, for when no further frame can be awaited."""
        return self._steering.stop(now_s) if self._steering else None

    def status_at(self, now_s: float) -> Status:
        """The present status. After an input it is new, so that an old answer cannot pass for the new one."""
        if self._status is None:
            self._status = Status(self._resting_state or EXPLORING, self._target, now_s)
        return self._status

    def coverage(self) -> tuple[np.ndarray, np.ndarray]:
        """(n, 3) directions over all that the head can see, and how thoroughly each has been searched, from 0 to 1."""
        if self._camera is None:
            return np.empty((0, 3)), np.empty(0)
        search_map = self._explorer.map
        visible = search_map.field.weights > 0
        return search_map.field.directions[visible], (search_map.seen + search_map.fixated)[visible] / 2

    def step(self, observation: Observation, now_s: float) -> Decision:
        """Take one frame's observation. `now_s` is when the command will be sent, on the clock of the stamps."""
        period_s = min(max(observation.stamp_s - self._stamp_s, 0.0), _CLOCK_JUMP_S)
        self._keep_up(observation)
        frame = self._frame(observation, period_s)
        self._learn(observation, frame)
        intent = self._decide(frame)
        self._followed = track = intent.follow
        if self._head and track and track.course.stamp_s == frame.stamp_s:
            self._lateness.learn((track, track.evidence.view), track.direction, frame.viewpoint)
        if self._status is None or self._status.state != intent.state:
            self._status = Status(intent.state, self._target, now_s)
        viewpoint, camera = frame.viewpoint, frame.viewpoint.camera
        fovea = intent.foveae[0] if intent.foveae else direction_of(intent.goal_rad or viewpoint.angles_rad)
        shown = {track: evidence for track in self._scene.tracks if (evidence := track.shown(frame))}
        return Decision(
            self._command(intent, observation, now_s),
            self._request(intent, fovea, frame),
            fovea,
            np.minimum(np.maximum(viewpoint.places_px(fovea), 0), (camera.width_px, camera.height_px)),
            [track.report(shown.get(track)) for track in self._scene.objects],
            self._status,
            list(shown.values()),
        )

    @property
    def _resting_state(self) -> str | None:
        return PAUSED if self._is_paused else IDLE if self._is_idle and not self._target else None

    def _begin(self) -> None:
        self._status = None
        if self._camera is not None:
            self._explorer.begin(self._target)
            self._behaviour = Behaviour(self._scene, self._explorer, self._distraction, self._head, self._target)

    def _keep_up(self, observation: Observation) -> None:
        """Start afresh if the clock has jumped back, and lay out a new map for a new camera."""
        if observation.stamp_s < self._stamp_s - _CLOCK_JUMP_S:
            self.clear_memory()
            self._steering, self._look_at = Steering(self._head) if self._head else None, None
        self._stamp_s = observation.stamp_s
        if observation.viewpoint.camera != self._camera:
            status, self._camera, self._faded_s = self._status, observation.viewpoint.camera, observation.stamp_s
            search_map = SearchMap(field_of(self._camera, self._head), self.contexts)
            self._explorer, self._distraction = Explorer(search_map, self._head), Distraction(search_map)
            self._begin()
            self._status = status

    def _frame(self, observation: Observation, period_s: float) -> Frame:
        """The look's true circumstances. A frame that only its late stamp made seem sharp counts as skipped."""
        taken_s, viewpoint = self._lateness.corrected(observation.viewpoint, observation.stamp_s)
        is_skipped = observation.report is None
        if self._lateness.late_s and not is_skipped:
            is_skipped = viewpoint.is_blurred(
                self._followed.course.spin_rad_s(taken_s) if self._followed else np.zeros(3)
            )
        return Frame(taken_s, viewpoint, observation.foveae_px, REST if is_skipped else observation.effort, period_s)

    def _learn(self, observation: Observation, frame: Frame) -> None:
        if observation.report is None or frame.effort == REST:
            return
        search_map = self._explorer.map
        notice, evidence = observation.notice, observation.report.evidence
        self._explorer.note(frame, is_changed=notice is None or notice.is_changed)
        if frame.effort == CHECK and not self._explorer.is_stale and self._scene.are_resting(evidence, frame.stamp_s):
            return
        confirmed = self._scene.update(evidence, frame, self._target)
        if self._status and self._status.state == TRACKING and notice is None:
            return
        # A search for a target forgets nothing until it has been everywhere, so that it ends.
        if not self._target or self._explorer.is_exhausted:
            search_map.fade(max(frame.stamp_s - self._faded_s, 0.0))
        self._faded_s = frame.stamp_s
        if frame.effort != CHECK:
            search_map.record(frame, observation.report.leads, notice)
        for track in confirmed:
            search_map.found(track.name, track.direction, track.size_rad)
        if notice is not None and notice.motion is not None:
            self._scene.stirred_s = frame.stamp_s
            self._distraction.notice(notice.motion, frame)

    def _decide(self, frame: Frame) -> Intent:
        if self._look_at is not None:
            goal_rad = self._head.reachable(angles_of(self._look_at)) if self._head else frame.viewpoint.angles_rad
            if self._look_until_s is None:
                travel_s = float(self._head.travel_s(goal_rad - frame.viewpoint.angles_rad)) if self._head else 0.0
                self._look_until_s = frame.stamp_s + travel_s + LOOK_AT_S
            if frame.stamp_s < self._look_until_s:
                intent = self._behaviour.in_place(frame, self._resting_state or EXPLORING)
                return intent._replace(foveae=[self._look_at, *intent.foveae[:2]], goal_rad=tuple(goal_rad.tolist()))
            self._look_at = None
        state = self._resting_state
        return self._behaviour.in_place(frame, state) if state else self._behaviour.decide(frame)

    def _command(self, intent: Intent, observation: Observation, now_s: float) -> HeadCommand | None:
        if self._steering is None:
            return None
        self._steering.tick(observation.viewpoint, observation.stamp_s, now_s)
        if intent.follow:
            return self._steering.follow(intent.follow.course)
        return self._steering.go_to(*intent.goal_rad) if intent.goal_rad else self._steering.stay()

    def _request(self, intent: Intent, fovea: np.ndarray, frame: Frame) -> Request:
        stamp_s = frame.stamp_s
        tracks = self._scene.questions(fovea, intent.follow, stamp_s + frame.period_s, intent.effort in (COARSE, FULL))
        request = Request(stamp_s, self._target, intent.effort, intent.attend, np.array(intent.foveae).reshape(-1, 3))
        if not tracks:
            return request
        return request._replace(
            ids=tuple(track.question for track in tracks),
            names=tuple(track.name for track in tracks),
            views=tuple(track.evidence.view for track in tracks),
            reaches=tuple(track.reach for track in tracks),
            poses=np.array([track.pose_at(stamp_s) for track in tracks]),
            spin_rad_s=intent.follow.course.spin_rad_s(stamp_s) if intent.follow else np.zeros(3),
        )
