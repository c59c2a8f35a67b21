"""One hypothesis through time: its evidence, where it is, and whether it is confirmed (Schiele & Crowley, 3.2)."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.course import Course
from active_vision.gaze.directions import pan_and_tilt, rotation_between, separation_rad, turn, unit
from active_vision.gaze.frame import Frame
from active_vision.gaze.messages import FULL, REST, SeenObject
from active_vision.recognition.hypothesis import Evidence

# Log-odds. A search takes hundreds of looks, so it asks for more than one picture would.
WORTH_A_LOOK = -2.5
PRESENT = -1.0
WORTH_A_SACCADE = 0.0
LIKELY = 3.7  # a plain object's untaught look-alike, stared at, scores up to 3.1
SURE = 5.0

CHECK_EVERY_S = 0.2
"""How often a confirmed object that keeps still is looked at."""

_PROMISING, _NEARLY_LIKELY = 2.0, 2.3
_MOST_LOOKS = 8
_LOOKS_WHEN_LIKELY = 3
_MOST_AVERAGED = 6
_POORER, _COLLAPSE = 3.0, 2.0
_SAME_POSE = 0.2  # of the object's size
_VIEW_JUMP = 0.2
_SAME_VIEW_RAD = math.radians(0.3)
_MISSES_WHEN_GONE, _GONE_AFTER_S = 4, 0.29


class Track:
    """A hypothesis, which may become a confirmed object."""

    pose: np.ndarray
    """The homography from its view to directions."""
    direction: np.ndarray
    size_rad: float
    next_look: np.ndarray | None
    """The direction of the most salient point of its network that a fovea could add."""
    _seen_from: Viewpoint | None

    def __init__(self, question: int, evidence: Evidence, log_odds: float, frame: Frame) -> None:
        self.question, self.name, self.log_odds = question, evidence.name, log_odds
        self.id = 0
        """Given once it is confirmed."""
        self.confirmed_s: float | None = None
        self.looks, self.misses, self._averaged, self._depth = 1, 0, 1, evidence.depth
        self.is_in_doubt = False
        """Whether the last look should have shown it, and did not."""
        self.is_missing = False
        """Whether a fovea has not helped either, so that only a search of the frame can find it."""
        self.is_visited = False
        """Whether the head has turned to it since it was proposed or confirmed."""
        self._missed_since_s = self._missed_s = frame.stamp_s
        self._adopt(evidence, frame)
        self.course = Course(self.direction, frame.stamp_s)

    @property
    def is_confirmed(self) -> bool:
        return self.confirmed_s is not None

    @property
    def is_open(self) -> bool:
        """Whether more looks from here could settle it."""
        if self.is_confirmed:
            return self.is_in_doubt
        has_more_to_show = self.is_in_doubt or self.next_look is not None or self.log_odds > _PROMISING
        return self.log_odds > WORTH_A_LOOK and self.looks < _MOST_LOOKS and has_more_to_show

    @property
    def deserves_a_visit(self) -> bool:
        return not self.is_visited and (self.is_confirmed or self.log_odds > WORTH_A_SACCADE)

    @property
    def is_contested(self) -> bool:
        """Whether only its rivals keep a hypothesis from deserving a visit."""
        return not self.is_confirmed and self.log_odds <= WORTH_A_SACCADE < self.evidence.score

    def is_awaited(self, time_s: float) -> bool:
        """Whether it was missed just now. It is given time to return, so looking again at once would be wasted."""
        return self.misses > 0 and time_s - self._missed_s < _GONE_AFTER_S / (_MISSES_WHEN_GONE - 1)

    @property
    def reach(self) -> float:
        """How far its view extends from the centre, in view coordinates."""
        left, top, right, bottom = self.evidence.bounds.tolist()
        return float(max(-left, -top, right, bottom))

    @property
    def is_nearly_confirmed(self) -> bool:
        return not self.is_confirmed and self.looks > 1 and self.log_odds > _NEARLY_LIKELY

    def pose_at(self, time_s: float) -> np.ndarray:
        """The expected homography from the view to directions."""
        if not self.course.is_moving:
            return self.pose
        return turn(rotation_between(self.direction, self.course.at(time_s))) @ self.pose

    def remembered(self, frame: Frame) -> Evidence:
        """What is known, placed where it is expected in a frame."""
        return replace(self.evidence, pose=frame.viewpoint.pose_in_frame(self.pose_at(frame.stamp_s)))

    def pooled(self, fresh: Evidence, frame: Frame) -> Evidence:
        """A look's evidence on top of what is known, if both tell of the same view in the same pose."""
        now, then = _spans(frame.viewpoint.pose_on_base(fresh.pose)), _spans(self.pose_at(frame.stamp_s))
        is_same = max(map(math.dist, now, then)) < _SAME_POSE * self.size_rad
        if not is_same:
            return fresh
        earlier = self.evidence
        if frame.effort == FULL and self._is_resolved(frame):  # its matches were all measured again
            earlier = replace(earlier, setting=fresh.setting)
        return fresh.after(earlier)

    def accepts(self, fresh: Evidence, frame: Frame) -> bool:
        """Whether a look is good enough to revise what is known.

        A confirmed object is not revised by a poor glimpse from the corner of the eye, where its pose could slide.
        """
        if not self.is_confirmed:
            return True
        return self._is_present(fresh, frame) and (fresh.score >= self.log_odds - _POORER or self._is_fixated(frame))

    def sighted(self, pooled: Evidence, log_odds: float, fresh_score: float, frame: Frame) -> None:
        """Take a look's result. Looks at one depth are averaged, never added: they show the same surface."""
        has_collapsed = self.log_odds > PRESENT and pooled.score < self.evidence.score - _COLLAPSE
        if has_collapsed and not self.is_confirmed and frame.effort != FULL:
            self.looks += 1
            self.is_in_doubt = self.is_missing = True  # it may only have moved, which features would show
            return
        jump_rad = _VIEW_JUMP * self.size_rad * (pooled.view != self.evidence.view)
        # In part of the frame, the odds also leap when a rival merely goes unproposed.
        is_better = frame.effort == FULL or pooled.score > self.evidence.score + _POORER
        has_leapt = is_better and log_odds > self.log_odds + _POORER
        if not self.is_confirmed and (pooled.depth > self._depth or has_leapt):
            self._averaged, self._depth = 0, pooled.depth
        if self.is_confirmed or pooled.depth == self._depth:  # a coarser look does not overrule a closer one
            self._averaged = min(self._averaged + 1, _MOST_AVERAGED)
            self.log_odds += (log_odds - self.log_odds) / self._averaged
        self.looks, self.misses, self.is_in_doubt, self.is_missing = self.looks + 1, 0, False, False
        self._adopt(pooled, frame)
        self.course.update(self.direction, frame.stamp_s, frame.viewpoint.speed_rad_s, jump_rad)
        if not self.is_confirmed and fresh_score >= PRESENT:
            is_thorough = self._averaged >= _LOOKS_WHEN_LIKELY and self._is_in_view(frame)
            if min(self.log_odds, log_odds) >= (LIKELY if is_thorough else SURE):
                self.confirmed_s, self.is_visited = frame.stamp_s, False

    def glimpsed(self, fresh: Evidence, frame: Frame) -> bool:
        """Take a look at a confirmed object that was not accepted. Returns whether the object has gone.

        Looks count against it from the first full one that should have shown it.
        """
        pose = frame.viewpoint.pose_on_base(fresh.pose)
        if (
            self._is_present(fresh, frame)
            and separation_rad(middle_of(fresh, pose), self.direction) < _SAME_POSE * self.size_rad
        ):
            self.misses, self.is_in_doubt, self.is_missing = 0, False, False
            self._adopt(self.remembered(frame), frame)
            return False
        # A small object is not expected to show without a fovea, so it is sent one only now and then.
        is_resolved = self._is_resolved(frame)
        is_due = is_resolved or self.course.is_moving or frame.stamp_s - self.seen_s > CHECK_EVERY_S
        self.is_in_doubt = is_due and (self._is_in_view(frame) or (fresh.depth >= 0 and self._is_as_last_seen(frame)))
        self.is_missing = self.is_in_doubt and is_resolved
        if self.is_missing and (self.misses or frame.effort == FULL):
            self._missed_since_s = self._missed_since_s if self.misses else frame.stamp_s
            self.misses, self._missed_s = self.misses + 1, frame.stamp_s
        return self.misses >= _MISSES_WHEN_GONE and self._missed_s - self._missed_since_s >= _GONE_AFTER_S

    def reconsider(self) -> None:
        """Allow a fresh round of looks, from a better viewpoint."""
        self.looks = min(self.looks, 2)

    def inherit(self, earlier: Track) -> None:
        """Carry on as an object that was lost, and has turned up here."""
        self.id, self.confirmed_s = earlier.id, earlier.confirmed_s

    def refuse(self) -> None:
        """Take back a confirmation that a better claim to the place rules out."""
        self.confirmed_s, self.looks, self.is_visited = None, _MOST_LOOKS, True

    def contests(self, other: Track) -> bool:
        """Whether both claim one place, or this is a faint echo of part of its namesake."""
        smaller, larger = sorted((self.size_rad, other.size_rad))
        apart = separation_rad(self.direction, other.direction) / larger
        is_echo = self.name == other.name and self.log_odds < min(SURE, other.log_odds - _POORER)
        return apart < 1 if is_echo else apart < 0.4 and larger < 2 * smaller

    def shown(self, frame: Frame) -> Evidence | None:
        """What is known, placed in a frame, if that shows it. A confirmed object is trusted between its checks."""
        age_s = frame.stamp_s - self.seen_s
        if age_s and not (self.is_confirmed and age_s < 2 * CHECK_EVERY_S and frame.effort != REST):
            return None
        if not age_s or (frame.viewpoint == self._seen_from and not self.course.is_moving):
            return self.evidence
        return self.remembered(frame) if frame.viewpoint.sees(self.course.at(frame.stamp_s)) else None

    def report(self, shown: Evidence | None) -> SeenObject:
        corners_px = shown.corners if shown else None
        probability = (1 + math.tanh(self.log_odds / 2)) / 2
        confirmed_s = self.confirmed_s or 0.0
        return SeenObject(
            self.name,
            self.id,
            probability,
            *pan_and_tilt(self.direction),
            self.size_rad,
            confirmed_s,
            self.seen_s,
            corners_px,
        )

    def _is_as_last_seen(self, frame: Frame) -> bool:
        """Then as much of it lies in the frame as sufficed before, which is all that a fixed camera will ever see."""
        then, now = self._seen_from, frame.viewpoint
        has_stayed = separation_rad(self.course.at(frame.stamp_s), self.direction) < _SAME_POSE * self.size_rad
        return has_stayed and then is not None and separation_rad(then.axis, now.axis) < _SAME_VIEW_RAD

    def _is_present(self, fresh: Evidence, frame: Frame) -> bool:
        """Once it has gone missing, its points may fit something else there by chance."""
        return fresh.score >= (_PROMISING if self.misses and frame.effort != FULL else PRESENT)

    def _is_in_view(self, frame: Frame) -> bool:
        return frame.holds(self.course.at(frame.stamp_s), self.size_rad)

    def _is_resolved(self, frame: Frame) -> bool:
        """From another viewpoint only a fovea will do, since even a large object may be harder to know from there."""
        place = self.course.at(frame.stamp_s)
        return frame.has_fovea_on(place) or (frame.shows_unaided(self.size_rad) and self._is_as_last_seen(frame))

    def _is_fixated(self, frame: Frame) -> bool:
        return frame.has_fovea_on(self.course.at(frame.stamp_s)) and (self.course.is_moving or self._is_in_view(frame))

    def _adopt(self, evidence: Evidence, frame: Frame) -> None:
        self.evidence, self.seen_s, self._seen_from = evidence, frame.stamp_s, frame.viewpoint
        self.pose = frame.viewpoint.pose_on_base(evidence.pose)
        self.direction = middle_of(evidence, self.pose)
        self.size_rad = math.sqrt(abs(cv2.determinant(self.pose)))
        frame_px = frame.viewpoint.camera.width_px, frame.viewpoint.camera.height_px
        place_px = None if self.confirmed_s is not None else evidence.next_look(frame.periphery_level, frame_px)
        self.next_look = None if place_px is None else frame.viewpoint.directions(place_px)

    def carry(self, rotation: np.ndarray, magnification: float = 1.0) -> None:
        """The head's base has moved, so that the object lies in another direction, and may look larger."""
        self.pose, self.direction = rotation @ self.pose * (magnification, magnification, 1), rotation @ self.direction
        self.size_rad *= magnification
        self.next_look = None if self.next_look is None else rotation @ self.next_look
        self._seen_from = None
        self.course.carry(rotation)


def _spans(pose_on_base: np.ndarray) -> list[list[float]]:
    """How a view's two axes lie across the line of sight. What lies along it is perspective, which is far noisier."""
    *axes, (x, y, z) = pose_on_base.T.tolist()
    depths = [u * x + v * y + w * z for u, v, w in axes]
    return [[u - depth * x, v - depth * y, w - depth * z] for (u, v, w), depth in zip(axes, depths, strict=True)]


def middle_of(evidence: Evidence, pose_on_base: np.ndarray) -> np.ndarray:
    """The direction of the middle of a view's bounds."""
    left, top, right, bottom = evidence.bounds.tolist()
    return unit(pose_on_base @ ((left + right) / 2, (top + bottom) / 2, 1))
