"""Summaries of expression for the report's pictures. None holds an id, and none feeds a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from lungsig.cohort.patients import Patients
from lungsig.preprocess.inputs import Inputs
from lungsig.scoring.platform import normalise

HEAT_MAP_GENES, HEAT_MAP_COLUMNS, FEWEST_IN_COLUMN = 50, 100, 3
NETWORK_GENES, PARTNERS, LEAST_CORRELATION = 20, 2, 0.5
PCA_GENES, PCA_PATIENTS, FEWEST_SHARED_GENES = 1000, 1500, 10


def heat_map(scores: pd.DataFrame, risk: np.ndarray) -> pd.DataFrame:
    """Give each gene's mean standard score in small groups of patients, numbered from the lowest `risk`."""
    columns = max(1, min(HEAT_MAP_COLUMNS, len(risk) // FEWEST_IN_COLUMN))
    group = 1 + np.argsort(np.argsort(risk, kind="stable")) * columns // len(risk)
    means = scores.iloc[:, :HEAT_MAP_GENES].groupby(group).mean().astype(float).round(3)
    return means.T.rename_axis("gene")


def coexpression(scores: pd.DataFrame, signature: Sequence[str]) -> pd.DataFrame:
    """List the strong correlations among a signature's genes, and each one's closest `PARTNERS` outside it."""
    values, names, members = scores.to_numpy(), scores.columns, scores.columns.get_indexer(signature)
    shown, edges = members[:NETWORK_GENES], []
    for place, correlations in enumerate(values[:, shown].T @ values / len(values)):
        strengths = np.abs(correlations)
        outside = np.setdiff1d(np.flatnonzero(strengths >= LEAST_CORRELATION), members)
        partners = outside[np.argsort(-strengths[outside], kind="stable")[:PARTNERS]]
        close = [other for other in (*shown[place + 1 :], *partners) if strengths[other] >= LEAST_CORRELATION]
        edges += [(names[shown[place]], names[other], float(correlations[other])) for other in close]
    return pd.DataFrame(edges, columns=["gene", "partner", "score"])


def principal_components(sets: Sequence[Patients], seed: int) -> pd.DataFrame:
    """Place patients on two components, `before` and `after` the normalisation that every model applies."""
    pooled = _pooled(sets, seed)
    if len(pooled.genes) < FEWEST_SHARED_GENES:
        return pd.DataFrame()
    measured = {name: pooled.measured(name)[0] for name in pooled.cohort_names}
    logs = [normalise(values, np.zeros(len(values)), pooled.scales[name]) for name, values in measured.items()]
    variance = np.sum([values.var(axis=0) for values in logs], axis=0, dtype=float)
    varied = np.argsort(-variance, kind="stable")[:PCA_GENES]
    before = np.empty((len(pooled), len(varied)), np.float32)
    for rows, values in zip(pooled.cohort_rows().values(), logs, strict=True):
        before[rows] = values[:, varied]
    tables = []
    for correction, values in {"before": before, "after": Inputs().fit_transform(pooled).to_numpy()[:, varied]}.items():
        pca = PCA(2, svd_solver="randomized", random_state=seed)
        table = pd.DataFrame(pca.fit_transform(values).astype(float).round(2), columns=["pc1", "pc2"])
        table[["pc1_share", "pc2_share"]] = pca.explained_variance_ratio_.astype(float).round(4)
        table = table.assign(correction=correction, cohort=pooled.cohorts, site=pooled.clinical["site"].array)
        # Rows in the patients' own order could be matched with their ids.
        tables.append(table.sort_values("pc1"))
    return pd.concat(tables, ignore_index=True)


def _pooled(sets: Sequence[Patients], seed: int) -> Patients:
    """Pool at most `PCA_PATIENTS`, on the genes that have a value in all of them."""
    rng, genes = np.random.default_rng(seed), sets[0].genes
    drawn: list[Patients] = []
    for patients in sets:
        if len(shared := genes.intersection(patients.genes)) >= FEWEST_SHARED_GENES:
            rows = np.sort(rng.permutation(len(patients))[: PCA_PATIENTS // len(sets)])
            genes, drawn = shared, [*drawn, patients.take(rows) if len(rows) < len(patients) else patients]
    drawn = drawn or [sets[0]]
    values = np.concatenate([_on(genes, patients) for patients in drawn])
    if not (complete := ~np.isnan(values).any(axis=0)).all():
        values, genes = values.compress(complete, axis=1), genes[complete]
    clinical = pd.concat(patients.clinical.reindex(columns=["site"]).astype(object) for patients in drawn)
    scales = {name: scale for patients in drawn for name, scale in patients.scales.items()}
    named = {name: genes for patients in drawn for name, genes in patients.reference_genes.items()}
    return Patients(clinical, values, genes, scales, reference_genes=named)


def _on(genes: pd.Index, patients: Patients) -> np.ndarray:
    return patients.expression if genes.equals(patients.genes) else patients.values_of(genes)
