"""Who relapses or dies within five years? After a twelve-gene signature found by a vote and a genetic search."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt
from sklearn.pipeline import Pipeline

from lungsig.cohort.arrays import outcome_array, read_features, read_labels
from lungsig.cohort.patients import Patients
from lungsig.engine.record import Role
from lungsig.engine.study import Shared, Study
from lungsig.engine.variants import Variant
from lungsig.evaluation.estimates import Evaluation, Protocol, point
from lungsig.evaluation.protocols import held_out
from lungsig.learners.c45 import C45Tree
from lungsig.learners.calibrated import Calibrated
from lungsig.learners.classifier import Classifier
from lungsig.learners.cox import Cox
from lungsig.learners.horizon import RiskAtHorizon
from lungsig.learners.inner_folds import stratified_folds
from lungsig.learners.panel import CoxPanel
from lungsig.learners.random_forest import RandomForest
from lungsig.learners.score_slope import CoxScoreSlope
from lungsig.learners.standard import Average, LinearSVM, NaiveBayes
from lungsig.preprocess.inputs import Inputs
from lungsig.scoring.platform import REFERENCE_GENES
from lungsig.selectors.blinded import Blinded
from lungsig.selectors.genetic import GeneticSearch
from lungsig.selectors.sam import SamAndWelch
from lungsig.selectors.vote import RankerVote
from lungsig.tasks.classification import unweighted
from lungsig.tasks.horizon import HorizonTask
from lungsig.tasks.settings import Endpoint, PanelGenes, StudySettings

SEARCH_TREES = 10  # WEKA's default in the paper's day
# The paper gave its tree the cohort's clinical data, and it split on age and grade.
TREE_VARIABLES = ("age", "sex", "stage", "grade", "smoking")
ABOUT = {
    "naive-bayes": "Naive Bayes",
    "forest": "A random forest",
    "c45": "A C4.5 tree",
    "svm": "A linear support vector machine",
    "average": "The mean of the four classifiers",
}


class RecurrenceSettings(StudySettings):
    endpoint: Endpoint = "rfs"
    votes: int = Field(5, ge=1, le=7)
    top_genes: PositiveInt = 200
    population: int = Field(16, ge=2)
    generations: NonNegativeInt = 9
    crossover: float = Field(0.485, ge=0, le=1)
    mutation: float = Field(0.203, ge=0, le=1)
    trees: PositiveInt = 100
    panel_genes: PanelGenes = 50


class Standardised(NamedTuple):
    """Patients as the paper's protocol has them: each set scaled by itself, and the censored as low risk."""

    patients: Patients
    table: pd.DataFrame
    y: np.ndarray


class RecurrenceStudy(Study[RecurrenceSettings, HorizonTask]):
    kind = "recurrence"
    question = "Do genes tell who has the event within a set time better than the clinical variables do?"
    settings_type = RecurrenceSettings
    task_type = HorizonTask
    paper_takes_complete_cases = False

    def variants(self) -> list[Variant]:
        seed = self.settings.seed
        cox = self.pipeline(genes=False, linear=True, model=RiskAtHorizon(Cox()))
        tree = self.pipeline(genes=False, tree=Calibrated(C45Tree(), random_state=seed))
        four = self._four(self.settings.trees)
        models: dict[str, Classifier] = {name: Calibrated(learner, cross_fit=False) for name, learner in four.items()}
        models["average"] = Average(tuple(models.values()))
        selection = {name: Blinded(step) for name, step in self._selection().steps}
        about = "on genes from the rankers' vote, SAM with Welch's test, and a genetic search."
        return [
            Variant("clinical", "A Cox model of the covariates.", cox, role=Role.BASELINE),
            Variant("clinical-tree", "A C4.5 tree of the covariates.", tree),
            *(
                Variant(
                    name,
                    f"{ABOUT[name]} {about}",
                    self.pipeline(**selection, model=models[name]),
                    algorithm=self._algorithm(name),
                )
                for name in models
            ),
            self.panel(RiskAtHorizon(CoxPanel(self.settings.panel_genes - REFERENCE_GENES, random_state=seed))),
            self.consensus(RiskAtHorizon(CoxScoreSlope()), self.settings.panel_genes),
        ]

    def _algorithm(self, name: str) -> str:
        return (
            f"Genes were kept if at least {self.settings.votes} of seven attribute rankers chose them, filtered by "
            "significance analysis of microarrays and Welch's test, and reduced by a genetic search. "
            f"{ABOUT[name]} then predicted the outcome from these genes and the clinical covariates, with patients "
            "weighted for censoring. Classifiers were calibrated by Platt's method on a withheld fifth of the "
            "training patients."
        )

    def _four(self, trees: int) -> dict[str, Classifier]:
        forest = RandomForest(trees, self.settings.seed)
        return {"naive-bayes": NaiveBayes(), "forest": forest, "c45": C45Tree(), "svm": LinearSVM()}

    def _selection(self) -> Pipeline:
        settings, seed = self.settings, self.settings.seed
        evolution = settings.model_dump(include={"population", "generations", "crossover", "mutation"})
        return Pipeline(
            [
                ("vote", RankerVote(settings.votes, settings.top_genes, seed)),
                ("sam", SamAndWelch(random_state=seed)),
                ("search", GeneticSearch(tuple(self._four(SEARCH_TREES).values()), **evolution, random_state=seed)),
            ]
        )

    def published(
        self, variant: Variant, training: Patients, external: dict[str, Patients], shared: Shared
    ) -> list[Evaluation]:
        """Train without the censored, pick the signature on the test sets, and test with the censored."""
        if variant.name == "clinical-tree":
            return self._published_tree(training, external)
        if variant.name not in ABOUT:
            return []
        if "signature" not in shared:
            shared["signature"] = self._published_signature(training, external)
        genes, discovery, tests = shared["signature"]
        four = self._four(SEARCH_TREES)
        learner = four.get(variant.name) or Average(tuple(four.values()))
        probabilities = self._probabilities(learner, genes, discovery, tests)
        averaged = four.values() if isinstance(learner, Average) else ()
        of_each = [self._probabilities(member, genes, discovery, tests) for member in averaged]
        evaluations = []
        for name, (patients, _, y) in ({training.name: discovery} | tests).items():
            evaluator = self.task.evaluator_against(y, patients)
            evaluation = held_out(
                Protocol.PUBLISHED, evaluator, self.task.predictions(probabilities[name]), {}, self.settings.seed
            )
            evaluation = evaluation.with_tables(
                genes=pd.DataFrame({"gene": genes, "weight": learner.feature_importances_})
            )
            if of_each:
                accuracies = [np.mean((member[name] >= 0.5) == y["label"]) for member in of_each]
                evaluation = evaluation.with_metrics(mean_accuracy=point(np.mean(accuracies)))
            censored = len(patients) - np.count_nonzero(self._known(patients)["weight"])
            note = "The genes were chosen with these patients in view." if genes else "No gene passed selection."
            note += f" Of {len(patients)} patients, the {censored} censored before the horizon count as low risk."
            evaluations.append(replace(evaluation, cohort=name, note=note))
        return evaluations

    def _probabilities(
        self, learner: Classifier, genes: list[str], discovery: Standardised, tests: dict[str, Standardised]
    ) -> dict[str, np.ndarray]:
        """Predict the training set by ten-fold cross-validation, and each test set from all of it."""
        training = discovery.patients
        features = read_features(discovery.table[genes])
        labels = read_labels(self._known(training), len(training))
        crossed = np.zeros(len(training))
        folds = stratified_folds(discovery.y["label"], 10, self.settings.seed)
        for fold in np.unique(folds):
            predictor = learner.learn(features, labels.subset(folds[labels.rows] != fold))
            crossed[folds == fold] = predictor(features.values[folds == fold])
        predictor = learner.learn(features, labels)
        tested = {name: predictor(test.table[genes].to_numpy()) for name, test in tests.items()}
        return {training.name: crossed} | tested

    def _published_signature(
        self, training: Patients, external: dict[str, Patients]
    ) -> tuple[list[str], Standardised, dict[str, Standardised]]:
        """Of the sets that the search tried, take the one with the four's best mean accuracy on the test sets."""
        discovery = self._standardised(training, training.genes)
        known = self._known(training)
        candidates = self._selection().fit(discovery.table, known)["search"].candidates_["genes"].map(list)
        tests = {name: self._standardised(test, training.genes) for name, test in external.items() if len(test.genes)}
        labels = read_labels(known, len(training))
        four = self._four(SEARCH_TREES).values()

        def correct(genes: list[str]) -> float:
            predictors = [learner.learn(read_features(discovery.table[genes]), labels) for learner in four]
            return sum(
                np.mean((predictor(test.table[genes].to_numpy()) >= 0.5) == test.y["label"])
                for test in tests.values()
                for predictor in predictors
            )

        return max(candidates, key=correct), discovery, tests

    def _published_tree(self, training: Patients, external: dict[str, Patients]) -> list[Evaluation]:
        """Grow the tree on the test sets' patients of known status, or else the training set's, and score those."""
        sets = external or {training.name: training}
        clinical = pd.concat(patients.clinical[self._known(patients)["weight"] > 0] for patients in sets.values())
        known = Patients(clinical, np.zeros((len(clinical), 0)), pd.Index([]), {}, training.simulated)
        offered = dict.fromkeys([*self.settings.covariates, *TREE_VARIABLES])
        variables = [name for name in offered if known.records(name).any()]
        table = Inputs(variables, genes=False, training_gaps="draw").fit_transform(known)
        if table.columns.empty:
            return []
        y = self._as_low_risk(known)
        tree = C45Tree().fit(table, y)
        predictions = self.task.predictions(tree.predict_proba(table)[:, 1])
        evaluation = held_out(
            Protocol.PUBLISHED, self.task.evaluator_against(y, known), predictions, {}, self.settings.seed
        )
        evaluation = evaluation.with_tables(tree=tree.table_)
        note = f"Grown and scored on the same {len(known)} patients, whose status at the horizon is known."
        note += f" It could split on {', '.join(variables)}."
        return [replace(evaluation, cohort="+".join(sets), note=note)]

    def _known(self, patients: Patients) -> np.ndarray:
        y = self.task.outcome(patients)
        return outcome_array(label=y["label"], weight=y["weight"] > 0)

    def _as_low_risk(self, patients: Patients) -> np.ndarray:
        y = self.task.outcome(patients)
        return unweighted(y["label"], event=y["event"], years=y["years"])

    def _standardised(self, patients: Patients, genes: pd.Index) -> Standardised:
        table = Inputs(references=None).fit_transform(patients).reindex(columns=genes, fill_value=0)
        return Standardised(patients, table, self._as_low_risk(patients))
