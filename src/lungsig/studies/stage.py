"""Early or late stage? After Gu, "Prediction of lung cancer stage using tumor gene expression data"."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import cpu_count
from pydantic import Field, PositiveInt
from sklearn.base import clone

from lungsig.cohort.arrays import Features, outcome_array, read_labels
from lungsig.cohort.patients import Patients
from lungsig.errors import InputError, some
from lungsig.evaluation.classification import rates
from lungsig.evaluation.estimates import Evaluation
from lungsig.evaluation.protocols import held_out
from lungsig.evaluation.survival import auc
from lungsig.learners.calibrated import Calibrated, threshold_for
from lungsig.learners.classifier import HOLDS_PATIENTS, Classifier
from lungsig.learners.inner_folds import validation_split
from lungsig.learners.lasso import LogisticLasso
from lungsig.learners.logistic import LogisticModel
from lungsig.learners.logistic_panel import LogisticPanel
from lungsig.learners.random_forest import RandomForest
from lungsig.learners.standard import BoostedTrees, RadialSVM
from lungsig.preprocess.inputs import REFERENCE_GENES
from lungsig.scoring.scales import LOG_SCALES
from lungsig.scoring.spellings import LEVELS
from lungsig.selectors.gene_list import GeneList
from lungsig.selectors.wilcoxon import IncrementalSelection, WilcoxonRanking, rank_genes
from lungsig.studies.classifying import ClassifyingStudy, unweighted
from lungsig.studies.enrolment import FEWEST_EVENTS
from lungsig.studies.settings import Names, PanelGenes, StudySettings
from lungsig.studies.study import Shared, Variant

LATE_STAGES = ["III", "IV"]
STAGING_NAME = re.compile(
    r"stage|staging|tnm|ajcc|^(y?[pc]|path(ologic(al)?)?|clin(ical)?|tumou?r|(path|clin)\w*(?=[\W_]))?"
    r"[\W_]?[tnm]([\W_]?(cat|class|code|desc|stat)\w*)?$",
    re.I,
)
STAGING_VALUE = re.compile(r"stage\b.*|(I{1,3}|IV)[ABC]?\d?|(y?[pc]?[TNM]([0-4X]|is)[a-c]?\s*){1,3}", re.I)

# The paper's Tables 2 and 3. Its C9orf131 and CARD17 are now SPATA31G1 and CARD17P.
PAPER_10 = "PCBD1 IRAG2 ALDH8A1 SERPINE3 RAPSN MRPS16 CHCHD1 SPATA31G1 POU2AF1 OR2A5"
PAPER_74 = f"""{PAPER_10}
AHSA1 PM20D1 DECR1 COLQ SULT2B1 AMY2B CRB2 MICU1 GNPNAT1 URM1 SPR COMTD1 GOT1 CAPNS1 XKR6 JAGN1 TRUB2
PHF19 LRIT3 ANKHD1-EIF4EBP3 NSG1 AP3M1 GHITM RORA RAB30 LPAR6 VENTX ANXA7 CLEC17A KRT8 MSTN ATP2B2 MRPL15
CCDC180 CARD17P ABCA10 KLRK1 PNOC STARD5 BZW1 MEI1 FAM118A CHMP4A NEUROD2 FUCA2 PRR33 AC114490.3 ZNHIT1
CISD1 TAS2R43 CLIC1 ECD STIMATE-MUSTN1 SIGMAR1 ANKK1 DDX50 ASCL4 GSG1L2 TNFRSF13C FCRL5 KRT18 IRF4 GPR55
OR56B1"""


class StageSettings(StudySettings):
    covariates: Names = ["age", "sex", "smoking", "histology"]
    random_sets: int = Field(0, ge=0, le=0)  # this study has no null of random sets
    sensitivity: float = Field(0.85, gt=0, le=1)
    top_genes: PositiveInt = 500
    panel_sizes: PositiveInt = 10
    trees: PositiveInt = 100
    panel_genes: PanelGenes = 50


class StageStudy(ClassifyingStudy[StageSettings]):
    kind = "stage"
    question = "Does a tumour's expression tell late stage from early better than the clinical variables do?"
    settings_type = StageSettings
    labels = ("early", "late")

    def variants(self) -> list[Variant]:
        settings, seed = self.settings, self.settings.seed
        boosted, ranking = BoostedTrees(settings.trees), WilcoxonRanking(settings.top_genes, seed)

        def validated(learner: Classifier) -> Calibrated:
            return Calibrated(learner, settings.sensitivity, cross_fit=False, random_state=seed)

        def cross_fitted(learner: Classifier) -> Calibrated:
            return Calibrated(learner, settings.sensitivity, random_state=seed)

        clinical = self.pipeline(genes=False, model=cross_fitted(LogisticModel()))
        variants = [Variant("clinical", "Logistic regression on the covariates.", clinical, role="baseline")]
        for name, about, learner in [
            ("ifs-xgboost", "XGBoost", boosted),
            ("ifs-svm", "A support vector machine", RadialSVM()),
            ("ifs-forest", "A random forest", RandomForest(settings.trees, seed)),
        ]:
            search = IncrementalSelection(learner, settings.panel_sizes, seed)
            pipeline = self.pipeline(wilcoxon=ranking, panel_sizes=search, model=validated(learner))
            variants.append(
                Variant(
                    name,
                    f"{about} on as many top Wilcoxon genes as validate best.",
                    pipeline,
                    caveat=HOLDS_PATIENTS if isinstance(learner, RadialSVM) else "",
                )
            )
        for size in 10, 74:
            pipeline = self.pipeline(wilcoxon=ranking, top=WilcoxonRanking(size, seed), model=validated(boosted))
            variants.append(Variant(f"xgboost-{size}", f"XGBoost on the top {size} Wilcoxon genes.", pipeline))
        for genes in tuple(PAPER_10.split()), tuple(PAPER_74.split()):
            pipeline = self.pipeline(list=GeneList(genes), model=validated(boosted))
            name, about = f"paper-{len(genes)}", f"XGBoost, refitted, on the paper's {len(genes)} genes."
            variants.append(Variant(name, about, pipeline, genes=genes, discovered_in=("tcga-luad", "tcga-lusc")))
        lasso = self.pipeline(model=cross_fitted(LogisticLasso(random_state=seed)))
        panel = LogisticPanel(
            settings.panel_genes - REFERENCE_GENES, sensitivity=settings.sensitivity, random_state=seed
        )
        return [
            *variants,
            Variant("lasso", "Logistic regression on all genes, with an L1 penalty.", lasso),
            self.panel(panel),
        ]

    def outcome_columns(self) -> list[str]:
        return ["stage"]

    def exclusions(self, clinical: pd.DataFrame) -> dict[str, np.ndarray]:
        return {"no stage": ~clinical["stage"].isin(LEVELS["stage"]).to_numpy()}

    def outcome(self, patients: Patients) -> np.ndarray:
        late = patients.clinical["stage"].isin(LATE_STAGES)
        return outcome_array(label=late, weight=np.ones(len(late)), stratum=patients.groups(self.settings.strata))

    def check(self, patients: Patients) -> None:
        inputs = [*self.settings.covariates, *self.settings.strata]
        if staging := [name for name in inputs if _tells_stage(patients.clinical[name])]:
            raise InputError(
                f"Study {self.name} predicts stage, so {some(staging)} can't be an input: stage and TNM give the "
                "answer away. Remove it from the covariates and strata in params.yaml."
            )
        late = self.events(patients)
        if not late.any() or (~late).sum() < FEWEST_EVENTS:
            raise InputError(
                f"Study {self.name} compares stages I-II with III-IV, but {patients.name} has {(~late).sum()} "
                f"early and {late.sum()} late patients. Use another cohort or site, or loosen --where."
            )

    def published(
        self, variant: Variant, training: Patients, external: dict[str, Patients], shared: Shared
    ) -> list[Evaluation]:
        """Rank genes on everyone, split 64/16/20, and choose the panel size by the test patients' AUC."""
        steps = variant.pipeline.named_steps
        if "wilcoxon" not in steps and not variant.genes:
            return []
        labels = read_labels(self.outcome(training), len(training))
        if "ranking" not in shared:
            shared["features"] = library_scaled(training)
            shared["ranking"] = rank_genes(shared["features"], labels)
        features, (order, ranking) = shared["features"], shared["ranking"]
        order, ranking = order[: self.settings.top_genes], ranking.head(self.settings.top_genes)
        rest, test = validation_split(labels, self.settings.seed)
        fitting, validation = validation_split(rest, self.settings.seed)
        learner: Classifier = clone(steps["model"].learner)

        def predict(learner: Classifier, genes: np.ndarray) -> pd.DataFrame:
            panel = features.columns(genes)
            form = learner.learn(panel, fitting)
            threshold = threshold_for(self.settings.sensitivity, form(panel.values[validation.rows]), validation)
            return self.predictions(form(panel.values[test.rows]), threshold)

        tables = {"ranking": ranking.reset_index()}
        if variant.genes:
            genes, note = np.flatnonzero(training.genes.isin(variant.genes)), "The genes were found in TCGA."
        elif "top" in steps:
            genes, note = order[: steps["top"].top], "The genes were ranked with the test patients in view."
        else:
            sizes = range(1, len(order) + 1)
            with ThreadPoolExecutor(cpu_count()) as pool:
                swept = zip(sizes, pool.map(lambda size: predict(clone(learner), order[:size]), sizes), strict=True)
                curves = pd.DataFrame({"size": size, **self._figures(own, test.label)} for size, own in swept)
            tables["panel_sizes"], genes = curves, order[: curves["auc"].argmax() + 1]
            note = f"The ranking and the size, {len(genes)} genes, were chosen with the test patients in view."
        tested = training.take(test.rows)
        judge = self.judge_against(unweighted(test.label), tested)
        evaluation = held_out("published", judge, predict(learner, genes), {}, self.settings.seed)
        weights = pd.DataFrame({"gene": features.names[genes], "weight": learner.feature_importances_})
        tables["genes"] = weights.sort_values("weight", ascending=False)
        return [replace(evaluation, cohort=training.name, tables=evaluation.tables | tables, note=note)]

    def _figures(self, predictions: pd.DataFrame, late: np.ndarray) -> dict[str, float]:
        everyone, called = np.ones((1, len(late))), (predictions["label"] == self.labels[1]).to_numpy()
        figures = {"auc": auc(late, predictions["probability"].to_numpy(), everyone, np.zeros(len(late), int))}
        return {name: values[0] for name, values in (figures | rates(late, called, everyone)).items()}


def library_scaled(patients: Patients) -> Features:
    """Give log2 of counts per million, plus one. Values that are logs already stay as they are."""
    values = patients.expression.copy()
    for name, scale in patients.scales.items():
        rows = patients.cohorts == name
        if scale not in LOG_SCALES:
            counts = np.maximum(values[rows], 0)
            values[rows] = np.log2(1 + 1e6 * counts / np.maximum(np.nansum(counts, axis=1, keepdims=True), 1e-9))
    if np.isnan(values).any():
        values = np.where(np.isnan(values), pd.DataFrame(values).mean().fillna(0).to_numpy(np.float32), values)
    return Features(values, patients.genes.to_numpy(object), np.zeros(len(patients.genes), bool))


def _tells_stage(column: pd.Series) -> bool:
    """Recognise stage and TNM by a column's name or, under any name, by how its values are written."""
    written = column.dropna().astype(str).str.fullmatch(STAGING_VALUE)
    return bool(STAGING_NAME.search(str(column.name))) or written.mean() > 0.5
