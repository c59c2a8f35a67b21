"""The memory of what is where: hypotheses and confirmed objects, matched to each look's evidence."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence

import numpy as np

from active_vision.gaze.directions import separation_rad
from active_vision.gaze.frame import Frame
from active_vision.gaze.track import CHECK_EVERY_S, PRESENT, WORTH_A_LOOK, WORTH_A_SACCADE, Track, middle_of
from active_vision.recognition.hypothesis import NEW, Evidence
from active_vision.recognition.rivalry import arbitrate

_MOST_QUESTIONS = 24
_MOST_HYPOTHESES = 48
_MOST_OBJECTS = 500
_HYPOTHESIS_LIFE_S = 10.0
_LOST_LIFE_S = 60.0
_SAME_PLACE, _STRAYED = 0.6, 1.5  # of the object's size
_LOYALTY = 1.0  # log-odds by which another view or pose must beat the one in hand
_BEYOND_DOUBT = 1e-9


class Scene:
    """Owns the tracks and their ids."""

    def __init__(self) -> None:
        self._questions, self._ids = itertools.count(), itertools.count(1)
        self.tracks: list[Track] = []
        self._lost: list[Track] = []
        self.stirred_s = -math.inf
        """When something last moved in the picture."""

    @property
    def objects(self) -> list[Track]:
        return [track for track in self.tracks if track.is_confirmed]

    def keep_only(self, names: Collection[str]) -> None:
        self.tracks, self._lost = ([each for each in kind if each.name in names] for kind in (self.tracks, self._lost))

    def lose(self, track: Track) -> None:
        """Stop reporting an object, but keep its id for a while in case it returns."""
        if track in self.tracks:
            self.tracks.remove(track)
            self._lost = [*self._lost[-_MOST_HYPOTHESES:], track]

    def questions(self, towards: np.ndarray, first: Track | None, stamp_s: float, everything: bool) -> list[Track]:
        """What to verify in a frame at this time: `first`, then open hypotheses and objects near the line of sight.

        Unless it is to be `everything`, still objects are checked only now and then, but for the best, which rules
        the posterior.
        """
        wanted = [each for each in self.tracks if each.is_confirmed or each.is_open]
        if not everything:
            resting = [each for each in wanted if self._is_resting(each, stamp_s)]
            best = max(resting, key=lambda each: each.evidence.score, default=None)
            wanted = [each for each in wanted if each is best or not (each in resting or each.is_awaited(stamp_s))]
        wanted = [each for each in wanted if each is not first]
        if len(wanted) > _MOST_QUESTIONS:
            wanted = sorted(wanted, key=lambda each: math.dist(each.direction, towards))[:_MOST_QUESTIONS]
        return [first, *wanted] if first else wanted

    def are_resting(self, evidences: Sequence[Evidence], stamp_s: float) -> bool:
        """Whether all are answers about objects that are not due for a check."""
        resting = {each.question for each in self.tracks if self._is_resting(each, stamp_s)}
        return all(each.question in resting for each in evidences)

    def _is_resting(self, track: Track, stamp_s: float) -> bool:
        is_calm = track.is_confirmed and not (track.is_in_doubt or track.course.is_moving)
        return is_calm and track.seen_s >= max(self.stirred_s, stamp_s - CHECK_EVERY_S)

    def update(self, evidences: Sequence[Evidence], frame: Frame, target: str) -> list[Track]:
        """Take one sharp frame's evidence. Returns the objects that it confirmed."""
        claims, strangers = self._match(evidences, frame)
        pooled, standing = {}, []
        for track, fresh in claims.items():
            if track.accepts(fresh, frame):
                pooled[track.pooled(fresh, frame)] = track
            elif track.glimpsed(fresh, frame):
                self.lose(track)
            elif not track.misses and not track.course.is_moving:
                standing.append(track.remembered(frame))  # it keeps its place against weaker claims
        shares = dict(arbitrate([*pooled, *standing, *strangers]))
        newcomers = []
        for evidence, track in pooled.items():
            was_confirmed = track.is_confirmed
            if evidence in shares:
                track.sighted(evidence, _log_odds(shares[evidence]), claims[track].score, frame)
            elif was_confirmed:
                track.is_in_doubt = True  # a better account of it has appeared, which may take over its id
            else:
                self.tracks.remove(track)
            if was_confirmed and track.log_odds < PRESENT:
                self.lose(track)
            elif track.is_confirmed and not was_confirmed:
                newcomers.append(track)
        for evidence in strangers:
            log_odds = _log_odds(shares.get(evidence, 0.0))
            if evidence in shares and evidence.name == target and evidence.score > WORTH_A_SACCADE:
                log_odds = max(log_odds, PRESENT)  # a search's coarse look must not rule it out for a rival
            if log_odds > WORTH_A_LOOK:
                self.tracks.append(Track(next(self._questions), evidence, log_odds, frame))
        newcomers = [track for track in newcomers if self._admit(track, frame.stamp_s)]
        self._expire(frame.stamp_s)
        return newcomers

    def _match(self, evidences: Sequence[Evidence], frame: Frame) -> tuple[dict[Track, Evidence], list[Evidence]]:
        """Each track's best evidence, and the evidence that belongs to none."""
        asked = {track.question: track for track in self.tracks}
        claims: dict[Track, Evidence] = {}
        strangers = []
        for evidence in sorted(evidences, key=_merit, reverse=True):
            track = asked.get(evidence.question)
            if track is not None and track.name == evidence.name:
                if evidence.depth >= 0 or track.is_confirmed:
                    claims.setdefault(track, evidence)
                else:
                    track.looks += 1
            elif evidence.score > WORTH_A_LOOK and evidence.depth >= 0:
                track = self._track_at(evidence, frame)
                if track is None:
                    strangers.append(evidence)
                else:
                    claims.setdefault(track, evidence)
        return claims, strangers

    def _track_at(self, evidence: Evidence, frame: Frame) -> Track | None:
        namesakes = [track for track in self.tracks if track.name == evidence.name]
        if not namesakes:
            return None
        middle = middle_of(evidence, frame.viewpoint.pose_on_base(evidence.pose))
        apart = [separation_rad(middle, track.course.at(frame.stamp_s)) / _reach_rad(track) for track in namesakes]
        return namesakes[apart.index(min(apart))] if min(apart) < 1 else None

    def _admit(self, track: Track, stamp_s: float) -> bool:
        """Settle a newly confirmed object's claim to its place, and give it the id of one that went missing."""
        if track not in self.tracks:
            return False
        for other in [each for each in self.objects if each.id and track.contests(each)]:
            if other.log_odds > track.log_odds and not other.misses:
                track.refuse()
                return False
            self.lose(other)
        missing = [each for each in self.objects if each.is_in_doubt] + self._lost
        missing = [each for each in missing if each.name == track.name and stamp_s - each.seen_s < _LOST_LIFE_S]
        if missing:
            earlier = min(missing, key=lambda each: math.dist(each.course.at(stamp_s), track.direction))
            (self._lost if earlier in self._lost else self.tracks).remove(earlier)
            track.inherit(earlier)
        else:
            track.id = next(self._ids)
        return True

    def _expire(self, stamp_s: float) -> None:
        self.tracks = [each for each in self.tracks if each.is_confirmed or stamp_s - each.seen_s < _HYPOTHESIS_LIFE_S]
        if len(self.tracks) > _MOST_HYPOTHESES:
            recent = sorted(self.tracks, key=lambda each: (each.seen_s, each.log_odds), reverse=True)
            hypotheses, objects = ([each for each in recent if each.is_confirmed == kind] for kind in (False, True))
            kept = {*hypotheses[:_MOST_HYPOTHESES], *objects[:_MOST_OBJECTS]}
            self.tracks = [track for track in self.tracks if track in kept]


def _reach_rad(track: Track) -> float:
    """How far from where it is expected a track may turn up."""
    return track.size_rad * (_STRAYED if track.is_in_doubt and not track.is_confirmed else _SAME_PLACE)


def _merit(evidence: Evidence) -> float:
    return evidence.score + _LOYALTY * (evidence.question != NEW)


def _log_odds(probability: float) -> float:
    return math.log((probability + _BEYOND_DOUBT) / (1 - probability + _BEYOND_DOUBT))
