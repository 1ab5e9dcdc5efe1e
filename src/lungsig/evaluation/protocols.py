"""From held-out predictions to metrics with intervals, across folds or on a cohort of its own."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from lungsig.evaluation.estimates import (
    Effect,
    Estimate,
    Evaluation,
    Protocol,
    across_folds,
    across_repeats,
    across_resamples,
    point,
)
from lungsig.evaluation.evaluator import Evaluator
from lungsig.evaluation.folds import bootstrap_counts, crossed, sample_and_resamples

RESAMPLES = 1000
# For each of several repeats.
NESTED_RESAMPLES = 250
# Each pair of folds trains on each other's outcomes, which can double the variance of a pooled test.
OVERLAP = 2.0
# A mean over patients, such as a rule's value, varies more with their own outcomes and less with that.
OVERLAP_OF_A_MEAN = 1.5

# Out-of-fold predictions: a table per repeat, with a row per patient.
Repeats = Sequence[pd.DataFrame]


class Nested:
    """Evaluates variants within each fold. `baselines` maps the name of each gain to what it is a gain over.

    Limits come from resampling the patients, with each variance multiplied by `inflation`.
    """

    def __init__(
        self, evaluator: Evaluator, folds: np.ndarray, baselines: Mapping[str, Repeats], seed: int, inflation: float
    ) -> None:
        self.evaluator, self.folds, self.inflation = evaluator, folds, inflation
        resampling = inflation if evaluator.compares_pairs else min(inflation, OVERLAP_OF_A_MEAN)
        resamples = bootstrap_counts(folds.shape[1], RESAMPLES, seed, resampling)
        self._repeats = []
        for repeat, fold in enumerate(folds):
            share = resamples.take(repeat * NESTED_RESAMPLES + np.arange(NESTED_RESAMPLES), 0, mode="wrap")
            weights = np.vstack([fold == np.unique(folds)[:, None], resamples if len(folds) == 1 else share])
            rivals = {gain: baseline[repeat] for gain, baseline in baselines.items()}
            self._repeats.append(_Resampled(evaluator.within(fold), weights, rivals))

    def evaluate(self, predictions: Repeats) -> Evaluation:
        evaluator, count = self.evaluator, len(np.unique(self.folds))
        per_repeat = [repeat.measures(table) for repeat, table in zip(self._repeats, predictions, strict=True)]
        figures = {name: np.array([measures[name] for measures in per_repeat]) for name in per_repeat[0]}
        metrics = {name: across_folds(values[:, :count], values[:, count:]) for name, values in figures.items()}
        metrics |= _regressions(evaluator, predictions, self.folds, self.inflation)
        fold_table = pd.DataFrame({name: values[:, :count].ravel() for name, values in figures.items()})
        # Curves show the first repeat, in which each patient is held out once.
        tables = {"per_fold": fold_table.rename_axis("fold").reset_index(), **evaluator.tables(predictions[0])}
        return Evaluation(Protocol.NESTED, evaluator.patients.name, metrics, tables)


class HeldOut:
    """Evaluates models on one set of patients, with bootstrap intervals."""

    def __init__(
        self, protocol: Protocol, evaluator: Evaluator, baselines: Mapping[str, pd.DataFrame], seed: int
    ) -> None:
        self.protocol, self.evaluator = protocol, evaluator
        weights = sample_and_resamples(len(evaluator.patients), RESAMPLES, seed)
        self._resampled = _Resampled(evaluator, weights, baselines)

    def evaluate(self, predictions: pd.DataFrame) -> Evaluation:
        evaluator = self.evaluator
        metrics = {name: across_resamples(values) for name, values in self._resampled.measures(predictions).items()}
        metrics |= _regressions(evaluator, [predictions], np.zeros((1, len(predictions)), int), 1.0)
        return Evaluation(self.protocol, evaluator.patients.name, metrics, evaluator.tables(predictions))


def held_out(
    protocol: Protocol,
    evaluator: Evaluator,
    predictions: pd.DataFrame,
    baselines: Mapping[str, pd.DataFrame],
    seed: int,
) -> Evaluation:
    """Evaluate just one model."""
    return HeldOut(protocol, evaluator, baselines, seed).evaluate(predictions)


def locked_score_test(evaluator: Evaluator, predictions: pd.DataFrame) -> dict[str, Estimate]:
    """Test a score that was fixed beforehand on all the patients at once. It chose nothing, so it needs no folds."""
    metrics = _regressions(evaluator, [predictions], np.zeros((1, len(predictions)), int), 1.0)
    added = {name: estimate for name, estimate in metrics.items() if name.startswith(evaluator.added)}
    if (z := added[evaluator.added].z) is not None:
        added["likelihood_ratio_p"] = point(chdtrc(1, z**2))
    return added


def pooled_metric(
    evaluator: Evaluator, folds: np.ndarray, scores: Sequence[np.ndarray], weights: np.ndarray
) -> np.ndarray:
    """Return the evaluator's metric over all folds at once, comparing only patients of one fold."""
    groups = [crossed(fold, evaluator.groups) for fold in folds]
    return np.mean(
        [evaluator.primary_metric(score, weights, group) for score, group in zip(scores, groups, strict=True)], axis=0
    )


def selection_optimism(evaluator: Evaluator, folds: np.ndarray, ranked: Sequence[Repeats], seed: int) -> float:
    """Estimate how much of the first variant's figure is luck from being the best of `ranked`.

    Patients are resampled, the best variant is picked on those drawn, and is scored on those left out
    (Tsamardinos, Greasidou and Borboudakis's bootstrap bias correction).
    """
    drawn = bootstrap_counts(folds.shape[1], RESAMPLES // 4, seed)
    weights = np.vstack([drawn, drawn == 0])
    scores = [[repeat[evaluator.score].to_numpy(float) for repeat in variant] for variant in ranked]
    inside, outside = np.hsplit(np.array([pooled_metric(evaluator, folds, repeats, weights) for repeats in scores]), 2)
    picked = np.nan_to_num(inside, nan=-np.inf).argmax(axis=0)
    luck = outside[0] - outside[picked, np.arange(len(picked))]
    return max(0.0, float(np.nan_to_num(luck).mean()))


def against_random(
    evaluator: Evaluator, folds: np.ndarray, predictions: Repeats, null: np.ndarray
) -> dict[str, Estimate]:
    """Place a signature among `null`, the `pooled_metric` of random gene sets."""
    scores = [repeat[evaluator.score].to_numpy(float) for repeat in predictions]
    (observed,) = pooled_metric(evaluator, folds, scores, np.ones((1, folds.shape[1])))
    return {
        f"random_{evaluator.metric}": across_resamples(np.append(np.median(null), null)),
        f"signature_{evaluator.metric}": point(observed),
        "random_p": point((1 + (null >= observed).sum()) / (1 + len(null)) if np.isfinite(observed) else np.nan),
    }


class _Resampled:
    """Patients under rows of `weights`, with the baselines' figures, which serve every variant."""

    def __init__(self, evaluator: Evaluator, weights: np.ndarray, baselines: Mapping[str, pd.DataFrame]) -> None:
        self.evaluator, self.weights = evaluator, weights
        self._rivals = {gain: self._by_suffix(table) for gain, table in baselines.items()}

    def measures(self, predictions: pd.DataFrame) -> dict[str, np.ndarray]:
        evaluator, weights, measured = self.evaluator, self.weights, self._by_suffix(predictions)
        figures = {evaluator.metric + suffix: figure for suffix, figure in measured.items()}
        for gain, rival in self._rivals.items():
            figures |= {gain + suffix: measured[suffix] - figure for suffix, figure in rival.items()}
        if evaluator.sites is not None and evaluator.compares_pairs:
            score, groups = predictions[evaluator.score].to_numpy(float), crossed(evaluator.sites, evaluator.groups)
            figures[f"{evaluator.metric}_within_sites"] = evaluator.primary_metric(score, weights, groups)
        figures |= evaluator.measures(predictions, weights)
        figures["calibration_ratio"] = evaluator.calibration_ratio(predictions, weights)
        if len(cohorts := evaluator.patients.cohort_names) > 1:
            for name in cohorts:
                in_cohort = weights * (evaluator.patients.cohorts == name)
                figures[f"calibration_ratio_in_{name}"] = evaluator.calibration_ratio(predictions, in_cohort)
        return figures

    def _by_suffix(self, predictions: pd.DataFrame) -> dict[str, np.ndarray]:
        evaluator, score = self.evaluator, predictions[self.evaluator.score].to_numpy(float)
        readings = {f"_{name}": figure for name, figure in evaluator.readings(score, self.weights).items()}
        return {"": evaluator.primary_metric(score, self.weights, evaluator.groups), **readings}


def _regressions(
    evaluator: Evaluator, predictions: Repeats, folds: np.ndarray, inflation: float
) -> dict[str, Estimate]:
    effects, p_values = [], []
    for table, fold in zip(predictions, folds, strict=True):
        table, groups = table.assign(fold=fold), crossed(fold, evaluator.groups)
        effects.append({evaluator.added: evaluator.added_value(table, groups), **evaluator.effects(table, groups)})
        if evaluator.sites is not None:
            effects[-1][f"{evaluator.added}_within_sites"] = evaluator.added_value(
                table, crossed(evaluator.sites, groups)
            )
        tests = {f"{name}_p": _one_sided_p(effects[-1][name], inflation) for name in evaluator.tested_effects}
        p_values.append(evaluator.p_values(table, groups, inflation) | tests)
    metrics = {name: across_repeats([repeat[name] for repeat in effects], inflation) for name in effects[0]}
    return metrics | {name: point(np.median([repeat[name] for repeat in p_values])) for name in p_values[0]}


def _one_sided_p(effect: Effect, inflation: float) -> float:
    return ndtr(-effect.coef / (effect.se * np.sqrt(inflation))) if effect.se > 0 else np.nan
