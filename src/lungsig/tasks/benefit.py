"""What chemotherapy gains a patient."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from lungsig.cohort.arrays import Labels, fields_of, outcome_array, read_features, read_survival
from lungsig.cohort.endpoints import death_competes
from lungsig.cohort.patients import Patients
from lungsig.errors import InputError
from lungsig.evaluation.doubly_robust import propensities
from lungsig.evaluation.policy import FEWEST_IN_ARM, PolicyEvaluator, Source, Terms, past_landmark, sources
from lungsig.evaluation.propensity import overlaps
from lungsig.evaluation.survival import curve_years
from lungsig.learners.benefit_trees import BenefitForest
from lungsig.learners.interactions import ConstantEffect, modified
from lungsig.learners.logistic import LogisticModel
from lungsig.preprocess.inputs import Inputs
from lungsig.preprocess.population import fit_population, reading
from lungsig.scoring.benefit import SURVIVAL_YEARS, Benefit, DirectBenefit, FixedRule, ProportionalBenefit
from lungsig.scoring.outputs import Output
from lungsig.scoring.population import OVERLAP, Population
from lungsig.scoring.predictors import Predictor
from lungsig.stats.censoring import FEWEST_AT_RISK, supported
from lungsig.stats.competing_risks import subdistribution_times
from lungsig.stats.cox_batch import fit_gene_sets
from lungsig.stats.cox_diagnostics import baseline_hazard
from lungsig.tasks.gene_sets import RANDOM_SET_PENALTY, set_scores
from lungsig.tasks.own_estimators import OwnTwoArmModel
from lungsig.tasks.task import Task
from lungsig.tasks.treatment_settings import GUIDELINE_STAGES, TreatmentSettings

# Their chemotherapy is another treatment for another disease, so they neither train a rule nor get its advice.
NOT_ADJUVANT: dict[str, tuple[str, ...]] = {"stage": ("IV",), "histology": ("small-cell",)}
LEAST_OVERLAP = 0.5


def propensity_model(terms: np.ndarray, treated: np.ndarray) -> Predictor:
    """Model the chance of chemotherapy, so that a served model can tell who lies outside the overlap."""
    return LogisticModel().learn(
        read_features(terms), Labels(np.arange(len(terms)), treated, np.ones(len(terms)), np.array([False, True]))
    )


class BenefitTask(Task[TreatmentSettings]):
    guideline = "stage-rule"

    @property
    def outcome_name(self) -> str:
        return f"the time before {self.event_name}, up to {self.horizon:g} years, with chemotherapy and without"

    def adapt(self, estimator: BaseEstimator) -> BaseEstimator:
        return OwnTwoArmModel(estimator, self.settings.seed)

    @property
    def horizon(self) -> float:
        """The horizon, as it stands among `curve_years`."""
        return round(self.settings.horizon, 4)

    def output(self, learner: Any, predictor: Predictor, features: np.ndarray, training: Patients) -> Benefit:
        y, cost = self.learning_outcome(training), self.settings.min_benefit_months
        if isinstance(learner, BenefitForest):
            return DirectBenefit(cost, np.append([True, True], supported(y["years"], np.array(SURVIVAL_YEARS))))
        output = self._proportional(np.where(y["treated"], *predictor(features).T[::-1]), y)
        if not isinstance(learner, ConstantEffect):
            return output
        confounded = not training.randomised.issuperset(training.cohort_names)
        return FixedRule(**vars(output), treated=learner.treats, confounded=confounded)

    def cohort_outputs(
        self, learner: Any, output: Any, predictor: Predictor, features: np.ndarray, training: Patients
    ) -> dict[str, Output]:
        if not isinstance(output, ProportionalBenefit):
            return {}
        y = self.learning_outcome(training)
        risk = np.where(y["treated"], *predictor(features).T[::-1])
        return {
            name: replace(output, hazard=self._proportional(risk[rows], y[rows]).hazard)
            for name, rows in training.cohort_rows().items()
        }

    def population(self, training: Patients) -> Population:
        population = replace(fit_population(training.clinical, self.settings.where), ineligible=NOT_ADJUVANT)
        if self.settings.covariates and training.randomised.isdisjoint(training.cohort_names):
            inputs = Inputs(self.settings.covariates, genes=False).fit(training)
            terms, treated = inputs.transform(training).to_numpy(np.float64), self.outcome(training)["treated"]
            propensities = [propensity_model(terms[rows], treated[rows]) for rows in training.cohort_rows().values()]
            population = replace(population, confounders=tuple(inputs.fields_), propensities=tuple(propensities))
        return reading(population, training.clinical, [*NOT_ADJUVANT, *self.settings.covariates])

    def _proportional(self, risk: np.ndarray, y: np.ndarray) -> ProportionalBenefit:
        years = curve_years(self.settings.horizon)
        hazard = baseline_hazard(risk, read_survival(y, len(y)), years)
        # `check` has seen to the horizon, for the cohort if not for each fold of it.
        hazard[(years > self.horizon) & ~supported(y["years"], years)] = np.nan
        return ProportionalBenefit(self.settings.min_benefit_months, self.horizon, years, hazard)

    def evaluator(self, patients: Patients) -> PolicyEvaluator:
        settings = self.settings
        landmark = settings.landmark_months / 12
        terms = Terms(self.horizon, settings.min_benefit_months, landmark, settings.seed, GUIDELINE_STAGES)
        return PolicyEvaluator(patients, self.learning_outcome(patients), self._covariates(patients), terms)

    def random_scores(self, training: pd.DataFrame, y: np.ndarray, test: pd.DataFrame, sets: np.ndarray) -> np.ndarray:
        """Give each set's rule, from a ridge on its genes' interactions beside the covariates and the treatment."""
        values, _, clinical = read_features(training)
        terms, held, treated = clinical.sum(), test.to_numpy(), y["treated"]
        fixed, survival = np.column_stack([values[:, :terms], treated - 0.5]), read_survival(y, len(y))
        products = modified(values[:, terms:], treated)
        # A product has a quarter of its gene's variance.
        coef = fit_gene_sets(fixed, products, sets, survival, RANDOM_SET_PENALTY * sets.shape[1] / 4)
        output = self._proportional(fixed @ coef[:, : terms + 1].mean(axis=0), y)
        risk = coef[:, :terms] @ held[:, :terms].T
        half = set_scores(np.ones((len(held), 1)), held[:, terms:], sets, coef[:, terms:]) / 2
        gains = [
            output.months(arm_risk + change) - output.months(arm_risk - change)
            for arm_risk, change in zip(risk, half, strict=True)
        ]
        return np.array(gains) > self.settings.min_benefit_months

    def outcome_columns(self) -> list[str]:
        return [*super().outcome_columns(), "chemo"]

    def exclusions(self, clinical: pd.DataFrame) -> dict[str, np.ndarray]:
        reasons = super().exclusions(clinical)
        reasons["unknown treatment"] = ~clinical["chemo"].isin(["yes", "no"]).to_numpy()
        for name, column in clinical.filter(list(NOT_ADJUVANT)).items():
            levels = NOT_ADJUVANT[str(name)]
            reasons[f"{name} {' or '.join(levels)}"] = column.isin(levels).to_numpy()
        return reasons

    def _past_landmark(self, patients: Patients) -> np.ndarray:
        return past_landmark(patients, self.outcome(patients)["years"], self.settings.landmark_months / 12)

    def learnable(self, patients: Patients) -> Patients:
        past = self._past_landmark(patients)
        return patients if past.all() else patients.take(np.flatnonzero(past))

    def outcome(self, patients: Patients) -> np.ndarray:
        y, treated = super().outcome(patients), patients.clinical["chemo"].to_numpy() == "yes"
        return outcome_array(**fields_of(y), treated=treated, cohort=pd.factorize(patients.cohorts)[0])

    def _subdistribution_times(self, y: np.ndarray, competing: np.ndarray, patients: Patients) -> np.ndarray:
        """Take each arm's own censoring, and leave the deaths before the landmark there."""
        extended = subdistribution_times(y["years"], y["event"], competing, patients.groups(["chemo"]))
        return np.where(self._past_landmark(patients), extended, y["years"])

    def check(self, patients: Patients) -> None:
        if self.settings.landmark_months >= 12 * self.horizon:
            raise InputError(f"Study {self.name} has its landmark at or after its horizon. Lower `landmark_months`.")
        y = self.outcome(patients)
        for source in sources(patients, self._covariates(patients)):
            self._check_cohort(source, y[source.rows])

    def _check_cohort(self, source: Source, y: np.ndarray) -> None:
        treated, refusal = y["treated"], f"Study {self.name} can't compare the arms in {source.name}"
        if min(treated.sum(), (~treated).sum()) < FEWEST_IN_ARM:
            raise InputError(
                f"{refusal}: {treated.sum()} patients had chemotherapy and {(~treated).sum()} had none, and each arm "
                f"needs {FEWEST_IN_ARM}. Leave that cohort out, or loosen --where."
            )
        inside = overlaps(propensities(source.confounders.to_numpy(), treated, source.randomised, self.settings.seed))
        if inside.mean() < LEAST_OVERLAP or np.bincount(treated[inside], minlength=2).min() < FEWEST_IN_ARM:
            raise InputError(
                f"{refusal}: they don't overlap. The covariates and the site all but decide the treatment, and only "
                f"{inside.sum()} of {len(y)} patients ({treated[inside].sum()} treated) could have been in either arm. "
                "Leave that cohort out, or use --where to keep a group in which both treatments were given."
            )
        if not supported(y["years"], self.horizon):
            raise InputError(
                f"{refusal}: fewer than {FEWEST_AT_RISK} patients were followed beyond {self.horizon:g} years. "
                "Lower `horizon` in params.yaml."
            )
        # Past an arm's last follow-up its curve is flat, as if nobody in it could die.
        for arm, rows in {"with": treated, "without": ~treated}.items():
            if (longest := y["years"][rows].max()) < self.horizon:
                raise InputError(
                    f"{refusal}: nobody {arm} chemotherapy was followed for {self.horizon:g} years (the longest "
                    f"is {longest:.2f}). Lower `horizon` in params.yaml."
                )

    def assumptions(self, name: str, patients: Patients) -> list[str]:
        notes, settings = super().assumptions(name, patients), self.settings
        if death_competes(settings.endpoint):
            notes.append(
                f"The months count only what {self.event_name} takes away, so another death, even from chemotherapy, "
                "costs none. The endpoints os and rfs count every death."
            )
        for cohort in patients.cohort_names:
            if cohort in patients.randomised:
                notes.append(f"{cohort} is declared randomised: only censoring is assumed to be uninformative.")
                continue
            sites = patients.clinical.loc[cohort].reindex(columns=["site"])["site"]
            early = (~self._past_landmark(patients) & (patients.cohorts == cohort)).sum()
            confounders = [*settings.covariates, "site"] if sites.nunique() > 1 else settings.covariates
            known = ", ".join(confounders) or "chance"
            note = (
                f"{cohort} is taken as observational. Its results assume that nothing that affects survival decided "
                f"who got chemotherapy, other than {known}, and that censoring is uninformative. Patients whose "
                f"chance of it was under {OVERLAP[0]:.0%} or over {OVERLAP[1]:.0%} aren't judged."
            )
            if settings.landmark_months:
                note += (
                    " Those who die before chemotherapy can start make it look better, so its arms are compared only "
                    f"from a landmark, {settings.landmark_months:g} months after surgery: {early} who died or were "
                    "lost by then are left out of that."
                )
            notes.append(note)
        return notes

    def _covariates(self, patients: Patients) -> pd.DataFrame:
        return Inputs(self.settings.covariates, genes=False).fit_transform(patients)
