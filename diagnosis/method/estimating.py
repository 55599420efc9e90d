"""Each concept's effect on an outcome, by double machine learning."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from econml.dml import LinearDML
from sklearn.dummy import DummyRegressor

from diagnosis.method.boosting import held_out_residuals
from diagnosis.method.protocols import is_published
from diagnosis.method.tables import distinct_rows, is_balanced, is_complete

SPLITS = 100

_Z = NormalDist().inv_cdf(0.975)


class Unidentifiable(ValueError):
    """The table cannot tell the concepts' effects apart. The message is shown to users."""


@dataclass(frozen=True)
class Effects:
    """Arrays with a row for each concept and, if the outcomes had columns, a column for each."""

    effect: np.ndarray
    low: np.ndarray
    high: np.ndarray
    estimator: str
    """"exact" (the joint fit on a complete table), "joint" or "boosted"."""


def estimate_effects(hidden: np.ndarray, outcomes: np.ndarray, *, protocol: str, seed: int) -> Effects:
    """Estimate each concept's effect with its 95% interval, or raise Unidentifiable.

    The effect is the mean, over all states of the other concepts, of the outcome with the concept visible less the
    outcome with it hidden. Complete and balanced tables get the joint fit; other tables, and all under the published
    protocol, the boosted estimator. Repeated rows count once, with their mean outcome.
    """
    rows, values = distinct_rows(hidden, outcomes)
    estimator = _choose_estimator(rows, protocol)
    effect, error = np.zeros((2, rows.shape[1], values.shape[1]))
    if (varies := np.ptp(values, axis=0) > 0).any():
        # Nouns of one phrase come and go together.
        distinct, copies = np.unique(values[:, varies], axis=1, return_inverse=True)
        if estimator == "boosted":
            fitted = boosted_fit(~rows, distinct, folds=draw_folds(len(rows), seed=seed), seed=seed)
        else:
            fitted = _joint_fit(~rows, distinct, exact=estimator == "exact")
        effect[:, varies], error[:, varies] = (part[:, copies.ravel()] for part in fitted)
    shape = (rows.shape[1], *np.shape(outcomes)[1:])
    # Rounding turns the solver's 1e-17 into the zero that it stands for.
    effect, low, high = (np.round(effect + side * _Z * error, 12).reshape(shape) + 0.0 for side in (0, -1, 1))
    return Effects(effect, low, high, estimator)


def draw_folds(rows: int, *, seed: int, splits: int = SPLITS) -> np.ndarray:
    """Return, for each split and row, whether the row is in the second of two equal folds."""
    return np.random.default_rng(seed).permuted(np.tile(np.arange(rows) % 2 == 1, (splits, 1)), axis=1)


def boosted_fit(
    visible: np.ndarray, outcomes: np.ndarray, *, folds: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the effects and standard errors of the paper's DML.

    For each concept and split, boosted trees predict the concept and the outcome from the other concepts in the other
    fold. With residuals t and y, the split's effect is sum(t y) / sum(t t), and its variance the HC1 sandwich. The
    effect is the median over splits; its variance is the median of (variance + squared distance from that effect).
    """
    count = len(visible)
    effects, errors = [], []
    for concept in range(visible.shape[1]):
        targets = np.column_stack([visible[:, concept], outcomes]).astype(float)
        residuals = held_out_residuals(np.delete(visible, concept, axis=1), targets, folds, seed=seed)
        t, y = residuals[..., :1], residuals[..., 1:]
        spread = (t * t).sum(axis=1)
        if np.median(spread) < 0.05 * count * targets[:, 0].var():
            raise Unidentifiable("Whether one of the concepts is hidden can be predicted from the others.")
        spread = np.maximum(spread, 1e-12)
        by_split = (t * y).sum(axis=1) / spread
        variances = ((t * (y - t * by_split[:, np.newaxis])) ** 2).sum(axis=1) / spread**2 * count / (count - 1)
        effects.append(np.median(by_split, axis=0))
        errors.append(np.sqrt(np.median(variances + (by_split - effects[-1]) ** 2, axis=0)))
    return np.array(effects), np.array(errors)


def _choose_estimator(rows: np.ndarray, protocol: str) -> str:
    published = is_published(protocol)
    count, concepts = rows.shape
    if not concepts:
        raise Unidentifiable("There is no concept to hide.")
    if is_complete(rows):
        return "boosted" if published else "exact"
    hidden_counts = rows.sum(axis=0)
    rarer_state = np.minimum(hidden_counts, count - hidden_counts).min()
    if rarer_state == 0:
        raise Unidentifiable("One of the concepts is hidden in all of the images, or in none.")
    if count < concepts + 2 or rarer_state < 2:
        raise Unidentifiable(
            f"There are too few images: {concepts} concepts need {concepts + 2} different ones, "
            "with each concept hidden in two and visible in two."
        )
    if np.linalg.matrix_rank(np.column_stack([np.ones(count), rows])) <= concepts:
        raise Unidentifiable("Some concepts are only ever hidden in step, so their effects cannot be told apart.")
    if not is_balanced(rows):
        return "boosted"
    if published:
        raise Unidentifiable(
            "The published estimator cannot use an orthogonal design, where trees predict one concept from the others."
        )
    return "joint"


def _joint_fit(visible: np.ndarray, outcomes: np.ndarray, *, exact: bool) -> tuple[np.ndarray, np.ndarray]:
    """One LinearDML with every concept as a treatment.

    We assign the treatments, so both nuisances are known constants and need no cross-fitting: one half, and the
    outcome's mean. A complete table has no sampling error.
    """
    concepts = visible.shape[1]
    model = LinearDML(
        model_y=DummyRegressor(), model_t=DummyRegressor(strategy="constant", constant=[0.5] * concepts), cv=1
    )
    model.fit(outcomes, visible.astype(float), inference=None if exact else "statsmodels")
    effect = np.reshape(model.const_marginal_effect(), (-1, concepts)).T
    if exact:
        return effect, np.zeros_like(effect)
    return effect, np.reshape(model.const_marginal_effect_inference().stderr, (-1, concepts)).T
