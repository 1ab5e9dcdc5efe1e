"""The evaluator of treatment rules: how many months of life following a rule gains, net of chemotherapy's cost."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Survival, read_survival
from lungsig.cohort.patients import Patients
from lungsig.evaluation.doubly_robust import Scores, benefit_scores
from lungsig.evaluation.e_values import e_value, e_value_of_limit
from lungsig.evaluation.estimates import Z_95, Effect, across_repeats, ratio
from lungsig.evaluation.evaluator import Evaluator, beyond_covariates, has_gene_score
from lungsig.evaluation.folds import crossed
from lungsig.evaluation.propensity import balance_table, overlap_table
from lungsig.evaluation.ranking import autoc
from lungsig.evaluation.survival import c_index, cox_effect
from lungsig.learners.interactions import with_interactions
from lungsig.scoring.fields import CLINICAL_PREFIX, column_of

# A landmark analysis needs this many patients left in each arm.
FEWEST_IN_ARM = 10
CURVE_POINTS = 21
BENEFIT_GROUPS = 5


class Terms(NamedTuple):
    """What a rule is judged by."""

    horizon: float  # years
    cost: float  # months, for each patient treated
    landmark: float  # years
    seed: int
    guideline: tuple[str, ...]  # the stages that it treats


class Source(NamedTuple):
    """One of the pooled cohorts."""

    name: str
    rows: np.ndarray
    randomised: bool
    confounders: pd.DataFrame


def sources(patients: Patients, covariates: pd.DataFrame) -> Iterator[Source]:
    """Yield each cohort with its confounders: the covariates' terms, and a term for each of several sites."""
    sites = patients.clinical.reindex(columns=["site"])["site"]
    for name in patients.cohort_names:
        rows = np.flatnonzero(patients.cohorts == name)
        confounders = covariates.iloc[rows].rename(columns=lambda term: term.removeprefix(CLINICAL_PREFIX))
        confounders = pd.concat(
            [confounders, pd.get_dummies(sites.iloc[rows].to_numpy(), "site", "=").set_axis(confounders.index)], axis=1
        )
        yield Source(
            name, rows, name in patients.randomised, confounders.loc[:, confounders.nunique() > 1].astype(np.float64)
        )


def past_landmark(patients: Patients, years: np.ndarray, landmark: float) -> np.ndarray:
    """Mark who may be compared. Outside a trial, a death before chemotherapy counts as untreated."""
    return np.isin(patients.cohorts, list(patients.randomised)) | (years > landmark)


class PolicyEvaluator(Evaluator):
    """A rule's value is its gain over treating nobody, in months per patient past the landmark and in the overlap."""

    metric = "policy_value"
    label = "months lived per patient, net of chemotherapy's cost,"
    gain = "policy_gain"
    gain_unit = 25.0
    score = "treat"
    added = "adjusted_benefit_ratio"
    compares_pairs = False
    tested_effects = ("autoc",)

    def __init__(self, patients: Patients, y: np.ndarray, covariates: pd.DataFrame, terms: Terms) -> None:
        self.survival, self.treated = read_survival(y, len(patients)), y["treated"]
        super().__init__(patients, self.survival.strata)
        self.covariates, self.terms = covariates.to_numpy(np.float64), terms
        self.sources = list(sources(patients, covariates))
        self.randomised = np.isin(patients.cohorts, list(patients.randomised))
        self.past_landmark = past_landmark(patients, self.survival.time, terms.landmark)
        self.scores = self._scores(self.past_landmark)
        self.unfiltered = self.scores if self.past_landmark.all() else self._scores(np.ones(len(patients), bool))
        self.views = {}
        if self.randomised.any():
            self.views["randomised"] = np.where(self.randomised, self.scores.gain, np.nan)
        if not self.randomised.all():
            self.views["without_landmark"] = self.unfiltered.gain

    def primary_metric(self, score: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return self._value(score, weights, self.scores.gain)

    def readings(self, score: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
        return {name: self._value(score, weights, gain) for name, gain in self.views.items()}

    def added_value(self, predictions: pd.DataFrame, groups: np.ndarray) -> Effect:
        """Test the treatment-by-score interaction beside the covariates' own, past the landmark."""
        untreated, treated = predictions["risk_observation"], predictions["risk_chemo"]
        # Rounded, or else a constant effect would leave rounding errors to be tested.
        prognosis, benefit = (
            beyond_covariates((score - score.min()).round(9), predictions["fold"], self.covariates)
            for score in (untreated + treated, untreated - treated)
        )
        effect = self._interaction(np.column_stack([self.covariates, benefit]), groups, self.past_landmark, prognosis)
        return effect._replace(coef=-effect.coef)

    def measures(self, predictions: pd.DataFrame, weights: np.ndarray) -> dict[str, np.ndarray]:
        expected = self._expected_gain(predictions, weights) if _has_trial_effect(predictions) else {}
        weights = weights * self.past_landmark
        time, event, _ = self.survival
        risk, patients = self.as_treated(predictions, "risk"), weights.sum(axis=1)
        return expected | {
            "share_treated": ratio(weights @ predictions["treat"].to_numpy(), patients),
            "share_in_overlap": ratio(weights @ np.isfinite(self.scores.gain), patients),
            "c_index": c_index(time, event, risk, weights, self.groups),
        }

    def calibration_ratio(self, predictions: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
        """Compare the months lost before the horizon, in the patients whom the predictions are for."""
        horizon, lived = 12 * self.terms.horizon, self.unfiltered.months
        if not _has_trial_effect(predictions):
            weights, lived = weights * self.past_landmark, self.scores.months
        observed, predicted = horizon - lived, horizon - self.as_treated(predictions, "months")
        return ratio(weights @ np.nan_to_num(observed), weights @ predicted)

    def effects(self, predictions: pd.DataFrame, groups: np.ndarray) -> dict[str, Effect]:
        benefit, advised = predictions["benefit_months"].to_numpy(), predictions["treat"].to_numpy() == 1
        score = (benefit / (benefit.std() or 1))[:, None]
        effects = {"interaction_hazard_ratio": self._interaction(score, groups, self.past_landmark, self.covariates)}
        for name, rows in {"recommended": advised, "not_recommended": ~advised}.items():
            effects[f"chemo_hazard_ratio_if_{name}"] = self._chemo_effect(groups, rows & self.past_landmark)
        effects["autoc"] = autoc(benefit, self.scores.gain, groups)
        return effects | (self._prognostic_effects(predictions, groups) if _has_trial_effect(predictions) else {})

    def tables(self, predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
        judged = np.isfinite(self.scores.gain)
        predicted, observed = predictions["benefit_months"].to_numpy()[judged], self.scores.gain[judged]
        order = np.argsort(-predicted, kind="stable")
        predicted, observed, places = predicted[order], observed[order], np.arange(len(order))
        curve = [
            {"share_treated": share, **_mean((observed - self.terms.cost) * (places < share * len(places)))}
            for share in np.linspace(0, 1, CURVE_POINTS).round(4)
        ]
        fifths = [
            {"patients": len(rows), "predicted": predicted[rows].mean(), **_mean(observed[rows])}
            for rows in np.array_split(places[::-1], BENEFIT_GROUPS)
        ]
        tables = {"gain_curve": pd.DataFrame(curve), "benefit_calibration": pd.DataFrame(fifths)}
        if not self.randomised.all():
            tables["e_values"] = self._e_values(predictions["treat"].to_numpy() == 1)
        per_cohort = [self._cohort_tables(source) for source in self.sources]
        return tables | {
            name: pd.concat([part[name] for part in per_cohort], ignore_index=True) for name in per_cohort[0]
        }

    def as_treated(self, predictions: pd.DataFrame, name: str) -> np.ndarray:
        """Return a prediction under the arm that each patient was in."""
        return np.where(self.treated, predictions[f"{name}_chemo"], predictions[f"{name}_observation"])

    def _expected_gain(self, predictions: pd.DataFrame, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Return the months that a rule gains over the guideline if its predictions are right."""
        by_guideline = column_of(self.patients.clinical, "stage").isin(self.terms.guideline).to_numpy()
        net = (predictions["treat"].to_numpy() - by_guideline) * (predictions["benefit_months"] - self.terms.cost)
        return {"expected_gain": ratio(weights @ net.to_numpy(), weights.sum(axis=1))}

    def _prognostic_effects(self, predictions: pd.DataFrame, groups: np.ndarray) -> dict[str, Effect]:
        """Test the risk without chemotherapy on everybody, allowing for the effect that the treated are given."""
        risk = predictions["risk_observation"].to_numpy()
        offset = self.as_treated(predictions, "risk") - risk

        def effect(columns: list[np.ndarray], within: np.ndarray, as_ratio: bool) -> Effect:
            survival = self.survival._replace(strata=within.astype(np.int64))
            return cox_effect(np.column_stack(columns), survival, as_ratio, offset)

        effects = {"calibration_slope": effect([risk], groups, False)}
        if has_gene_score(predictions):
            genes = beyond_covariates(predictions["gene_score"], predictions["fold"], self.covariates, own_sd=True)
            effects["adjusted_hazard_ratio"] = effect([self.covariates, genes], groups, True)
            if self.sites is not None:
                within_sites = crossed(self.sites, groups)
                effects["adjusted_hazard_ratio_within_sites"] = effect([self.covariates, genes], within_sites, True)
        return effects

    def _e_values(self, advised: np.ndarray) -> pd.DataFrame:
        """Give chemotherapy's adjusted hazard ratio in the observational patients, and what could explain it away."""
        table = []
        for name, marked in {"all": True, "recommended": advised, "not recommended": ~advised}.items():
            rows = marked & self.past_landmark & ~self.randomised
            found = across_repeats([self._chemo_effect(self.survival.strata, rows)])
            if found.value and found.low and found.high:
                share = self.survival.event[rows].mean()
                e_values = e_value(found.value, share), e_value_of_limit(found.low, found.high, share)
                table.append((name, rows.sum(), found.value, found.low, found.high, *e_values))
        columns = ["group", "patients", "hazard_ratio", "low", "high", "e_value", "e_value_of_limit"]
        return pd.DataFrame(table, columns=columns)

    def _scores(self, eligible: np.ndarray) -> Scores:
        scores = np.full((len(Scores._fields), len(eligible)), np.nan)
        for source in self.sources:
            rows, terms = (source.rows[eligible[source.rows]], source.confounders[eligible[source.rows]].to_numpy())
            if np.bincount(self.treated[rows], minlength=2).min() >= FEWEST_IN_ARM:
                survival = Survival(*(part[rows] for part in self.survival))
                horizon, seed = self.terms.horizon, self.terms.seed
                scores[:, rows] = benefit_scores(terms, survival, self.treated[rows], source.randomised, horizon, seed)
        return Scores(*scores)

    def _value(self, treat: np.ndarray, weights: np.ndarray, gain: np.ndarray) -> np.ndarray:
        net = np.nan_to_num(gain - self.terms.cost)
        return ratio((weights @ (treat * net).T).ravel(), weights @ np.isfinite(gain))

    def _chemo_effect(self, groups: np.ndarray, rows: np.ndarray) -> Effect:
        """Compare the arms within sites, which differ both in whom they treat and in how their patients fare."""
        within = groups if self.sites is None else crossed(self.sites, groups)
        return self._cox([self.covariates, self.treated], within, rows)

    def _interaction(self, modifiers: np.ndarray, groups: np.ndarray, rows: np.ndarray, *others: np.ndarray) -> Effect:
        return self._cox([*others, with_interactions(modifiers - modifiers.mean(axis=0), self.treated)], groups, rows)

    def _cox(self, columns: list[np.ndarray], groups: np.ndarray, rows: np.ndarray) -> Effect:
        if not self.survival.event[rows].any():
            return Effect(np.nan, np.nan)
        survival = Survival(self.survival.time[rows], self.survival.event[rows], groups[rows].astype(np.int64))
        return cox_effect(np.column_stack(columns)[rows], survival)

    def _cohort_tables(self, source: Source) -> dict[str, pd.DataFrame]:
        propensity, treated = self.unfiltered.propensity[source.rows], self.treated[source.rows]
        analyses = {"all": self.unfiltered.gain} | ({} if source.randomised else {"landmark": self.scores.gain})
        effects = []
        for name, gain in analyses.items():
            judged = source.rows[np.isfinite(gain[source.rows])]
            counts = {"patients": len(judged), "treated": self.treated[judged].sum()}
            effects.append({"analysis": name, **counts, **(_mean(gain[judged]) if len(judged) else {})})
        tables = {
            "average_effect": pd.DataFrame(effects),
            "overlap": overlap_table(propensity, treated),
            "balance": balance_table(source.confounders, propensity, treated),
        }
        for table in tables.values():
            table.insert(0, "cohort", source.name)
            table.insert(1, "design", "randomised" if source.randomised else "observational")
        return tables


def _has_trial_effect(predictions: pd.DataFrame) -> bool:
    """Only a model that takes the treatment's effect from trials gives a hazard ratio."""
    return "hazard_ratio" in predictions


def _mean(months: np.ndarray) -> dict[str, float]:
    margin = Z_95 * months.std() / np.sqrt(len(months))
    return {"months": months.mean(), "low": months.mean() - margin, "high": months.mean() + margin}
