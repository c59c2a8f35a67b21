"""The recognizer step: what one look says. It keeps no history."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from active_vision.pipeline.feature_step import Look
from active_vision.recognition.evidence import scene_setting
from active_vision.recognition.hypotheses import propose
from active_vision.recognition.hypothesis import NEW, Evidence
from active_vision.recognition.matches import Matches
from active_vision.recognition.model import Model
from active_vision.recognition.posterior import Likelihoods, Posterior
from active_vision.recognition.survey import Survey
from active_vision.recognition.verification import Cascade, Scene, Trials, verify
from active_vision.retina.basis import colourless
from active_vision.retina.features import Features
from active_vision.retina.pyramid import Retina

MOST_PROPOSALS = 220
PROPOSALS_PER_FOVEA = 25
CASCADE = Cascade(
    np.array([30, 12, 8, 8]),
    np.array([5, 3, 2, 2]),
    np.array([-5.5, -4.5, -4, -4.0]),
)
_HUNTED_PROPOSALS, _MOST_SUSPECTS, _SUSPECT_SCORE = 40, 4, -1.5
_RECOLOURED_PROPOSALS, _RECOLOURED_PRIOR = 8, -3.5
_HISTOGRAM_TEMPER = 0.25  # neighbouring measurements are far from independent
_MOST_HISTOGRAM_ODDS = -3.0


class Question(NamedTuple):
    """A hypothesis to verify."""

    id: int
    name: str
    view: int
    pose: np.ndarray
    """From view coordinates to this frame's pixels."""


class Report(NamedTuple):
    """What one look says."""

    posterior: Posterior
    evidence: list[Evidence]
    leads: np.ndarray
    """(n, 3) float32 x_px, y_px and strength: where the histograms suggest a fovea."""


def examine(
    model: Model, look: Look, questions: Sequence[Question] = (), target: str = "", most_proposals: int | None = None
) -> Report:
    """Answer the questions, propose and verify new hypotheses, and say where else to look.

    With a target, only that object and its rivals are proposed, which costs far less. A look at part of the frame
    sets `most_proposals`, and gives no leads.
    """
    examination = Examination(model, look.retina)
    if target in model.numbers and len(look.features.places):
        evidence = examination.hunt(look, questions, target)
    else:
        evidence = examination.evidence(look, questions, MOST_PROPOSALS if most_proposals is None else most_proposals)
    leads = examination.leads(target) if most_proposals is None else np.empty((0, 3), np.float32)
    return Report(examination.posterior(evidence), evidence, leads)


class Examination:
    """The recognizer's work on one frame. Several looks at that frame share its periphery's survey."""

    def __init__(self, model: Model, retina: Retina) -> None:
        self._model, self._retina = model, retina
        self._monochrome = retina.monochrome or not model.views.in_colour.any()
        self._survey, self._setting = Survey.of(retina, self._monochrome), scene_setting(retina, len(model.names))

    @property
    def _likelihoods(self) -> Likelihoods:
        return self._model.likelihoods(self._monochrome)

    def evidence(
        self, look: Look, questions: Sequence[Question] = (), most_proposals: int = MOST_PROPOSALS
    ) -> list[Evidence]:
        """The evidence for each question about a taught view, and for the new hypotheses that hold; best first."""
        questions = [question for question in questions if _is_answerable(self._model, question)]
        matches = self._model.match(look.features, look.retina.monochrome)
        return self._evidence_of(*self.trials(look.retina, matches, questions, most_proposals), questions)

    def recoloured(self, look: Look) -> list[Evidence]:
        """What is beyond doubt by pattern alone: another printing or a strange light can change every colour."""
        matches = self._model.match(colourless(look.features), monochrome=False)
        trials, survivors = self.trials(look.retina._replace(monochrome=True), matches, (), _RECOLOURED_PROPOSALS)
        trials.scores[:] += _RECOLOURED_PRIOR
        return self._evidence_of(trials, survivors[trials.scores[survivors] > 0], ())

    def _evidence_of(self, trials: Trials, survivors: np.ndarray, questions: Sequence[Question]) -> list[Evidence]:
        model, evidence = self._model, []
        for row in survivors.tolist():
            number = model.views.objects[trials.views[row]]
            taught, view = model.objects[number], int(trials.views[row] - model.first_views[number])
            evidence.append(
                Evidence(
                    questions[row].id if row < len(questions) else NEW,
                    model.names[number],
                    view,
                    trials.poses[row].copy(),
                    taught.bounds[view],
                    taught.network_points[view],
                    trials.sightings[row].copy(),
                    trials.settings[row].copy(),
                    float(trials.scores[row]),
                    int(trials.depths[row]),
                )
            )
        return evidence

    def hunt(self, look: Look, questions: Sequence[Question], target: str) -> list[Evidence]:
        """As `evidence`, proposing the target alone; where it seems to be, the other objects may contest it."""
        alone = copy(self)
        alone._model = self._model.only(target)
        suspects = [each for each in alone.evidence(look, (), _HUNTED_PROPOSALS) if each.score > _SUSPECT_SCORE]
        places, vectors = look.features
        near = np.zeros(len(places), bool)
        for each in suspects[:_MOST_SUSPECTS]:
            near |= np.linalg.norm(places[:, :2] - each.centre_px, axis=1) < each.size_px
            questions = [*questions, Question(NEW, each.name, each.view, each.pose)]
        if not questions:
            return []
        return self.evidence(Look(look.retina, Features(places[near], vectors[near])), questions, _HUNTED_PROPOSALS)

    def trials(
        self,
        retina: Retina,
        matches: Matches,
        questions: Sequence[Question] = (),
        most_proposals: int = MOST_PROPOSALS,
        cascade: Cascade = CASCADE,
    ) -> tuple[Trials, np.ndarray]:
        """Every hypothesis that was tried, the questions first, and the rows of those that survive."""
        model = self._model
        views, poses, pooled = propose(matches, most_proposals)
        if questions:
            views = np.append([model.first_views[model.numbers[each.name]] + each.view for each in questions], views)
            poses = np.concatenate([[each.pose / each.pose[2, 2] for each in questions], poses])
            pooled = np.append(np.zeros(len(questions), np.float32), pooled)
        trials = Trials.start(views, poses, pooled, self._setting)
        scene = Scene(retina, matches, self._survey, self._likelihoods.table)
        return trials, verify(
            scene, model.views, model.networks, model.statistics.weights, cascade, trials, len(questions)
        )

    def posterior(self, evidence: Sequence[Evidence]) -> Posterior:
        """The histograms rank the objects in the main fovea, but only a network can make one probable."""
        ratios = self._survey.log_ratios(self._likelihoods, self._retina) * _HISTOGRAM_TEMPER
        log_odds = ratios - np.logaddexp.reduce(ratios, initial=0) + _MOST_HISTOGRAM_ODDS
        for each in evidence:
            number = self._model.numbers[each.name]
            log_odds[number] = max(log_odds[number], each.score)
        return Posterior.from_odds(self._model.names, log_odds)

    def mean_log_ratios(self) -> np.ndarray:
        """Each object's log-likelihood ratio for a measurement in the frame. A cell counts less as it repeats."""
        cells, counts = np.unique(self._survey.cells, return_counts=True)
        return self._likelihoods.log_ratios(cells, np.sqrt(counts) / np.sqrt(counts).sum())

    def leads(self, target: str = "") -> np.ndarray:
        """Where the target's histogram back-projects best or, with no target, any object's."""
        return self._survey.leads(self._likelihoods, self._model.numbers.get(target))


def _is_answerable(model: Model, question: Question) -> bool:
    """A library may have changed since the question was put."""
    number = model.numbers.get(question.name)
    return (
        number is not None
        and 0 <= question.view < model.first_views[number + 1] - model.first_views[number]
        and bool(np.isfinite(question.pose).all() and question.pose[2, 2] != 0)
    )
