"""Take a model to another cohort, from that cohort's expression and never its outcomes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lungsig.cohort.patients import Patients, once_per_patients
from lungsig.errors import some
from lungsig.preprocess.assay import read_assay
from lungsig.preprocess.calibration import NotScorableError, fit_platform, widened, with_limits, with_unrecorded
from lungsig.preprocess.versions import faithful_version, with_version
from lungsig.scoring.cycles import look_like_ct
from lungsig.scoring.model import Model
from lungsig.scoring.platform import Platform
from lungsig.scoring.population import Population, WithheldRisks
from lungsig.scoring.scales import LOG_SCALES, NORMALISED_SCALES

MOST_ABSENT_SHARE = 0.2
FEWEST_PATIENTS = 10
# By chance alone, the mean of so many patients moves five-year survival by about 2 points, and that of 10 by 5.
FEWEST_FOR_RISKS = 50
# So many patients show whether values are Ct.
CT_PATIENTS = 16


def calibrate(model: Model, reference: Patients) -> Model:
    """Return `model` with a platform for the one cohort in `reference`."""
    name = reference.name
    if name in model.trained_on and (name in model.cohorts or not model.genes):
        return model
    # A bare list of ids says nothing of what its hospital records.
    if reference.clinical.notna().any(axis=None):
        model = with_unrecorded(model, reference)
    if not model.genes:
        return model
    if reference.simulated != model.simulated:
        raise NotScorableError(f"Of {name} and the model, one is simulated and one is real. They never mix.")
    if name not in reference.scales:
        raise NotScorableError(f"{name} has no expression, and the model needs {some(model.genes, 50)}.")
    check_not_ct(reference)
    if (failed := np.isnan(np.fmax.reduce(reference.expression, axis=1, initial=np.nan))).any():
        reference = reference.take(np.flatnonzero(~failed))
    reference = like_training(model.population, reference)
    if len(reference) < FEWEST_PATIENTS:
        raise NotScorableError(
            f"{name} has {len(reference)} patients like the training ones. Calibration needs {FEWEST_PATIENTS} "
            f"to rank patients, and {FEWEST_FOR_RISKS} for absolute risks."
        )
    if model.full_score:
        model = with_version(model, faithful_version(model.full_score, read_assay(reference, name)))
    else:
        model = _with_platform(model, reference)
    if len(reference) < FEWEST_FOR_RISKS:
        reason = (
            f"No absolute risk is given, and the group is uncertain: {name} has {len(reference)} reference "
            f"patients, and that needs {FEWEST_FOR_RISKS}."
        )
        model = replace(model, withheld=(*model.withheld, WithheldRisks("platform", name, reason)))
    return model


def platform_note(model: Model, name: str) -> str:
    """Say how a model reads a platform, if not just as it does its first."""
    platform = next((platform for platform in model.platforms if platform.name == name), None)
    if platform is None:
        return ""
    if platform.fidelity is not None:
        return (
            f"On {name} it reads {len(model.signature_on(platform))} genes (expected correlation with the score "
            f"from all genes: {platform.fidelity:.2f})."
        )
    own_references = not np.isin(platform.references, model.platforms[0].references).all()
    notes = []
    if own_references:
        notes.append(f"On {name} its reference genes are {some(np.array(model.genes)[platform.references], 10)}.")
    if absent := _absent_genes(model, platform, own_references):
        notes.append(f"On {name} it does without the genes that aren't measured: {', '.join(absent)}.")
    return " ".join(notes)


def check_not_ct(patients: Patients) -> None:
    """Refuse one cohort's Ct values that are stored as amounts, since they would turn every score upside down."""
    name = patients.name
    if patients.scales[name] not in LOG_SCALES and _look_like_ct(patients, name):
        raise NotScorableError(
            f"{name} is stored on the {patients.scales[name]} scale, but its values look like qPCR's Ct, where "
            "higher is less RNA. Add it again with --scale ct."
        )


@once_per_patients
def _look_like_ct(patients: Patients, cohort: str) -> bool:
    """Each of the library's signatures asks this of the same patients."""
    return look_like_ct(patients.measured(cohort)[0][:CT_PATIENTS])


def like_training(population: Population, reference: Patients) -> Patients:
    """Leave out the reference patients whom the model isn't for, since they would shift every gene's mean."""
    told, kept = population.read(reference.clinical), np.ones(len(reference), bool)
    if population.where:
        kept &= ~population.fails_where(told)
    if "histology" in population.levels:
        same_histology = kept & ~population.unseen("histology", told["histology"])
        # A cohort of another histology altogether can still be tested on, and its patients are flagged.
        if same_histology.sum() >= FEWEST_PATIENTS:
            kept = same_histology
    return reference if kept.all() else reference.take(np.flatnonzero(kept))


def _with_platform(model: Model, reference: Patients) -> Model:
    name, scale = reference.name, reference.scales[reference.name]
    if named := reference.reference_genes.get(name):
        model, references = _with_reference_genes(model, reference, named)
    else:
        references = model.platforms[0].references
    values = reference.values_of(model.genes)
    # The platform doesn't ask for the genes that only other platforms normalise by.
    unused = ~np.isin(model.genes, model.signature)
    unused[references] = False
    values[:, unused] = np.nan
    platform = with_limits(fit_platform(name, scale, values, references), values)
    absent = _absent_genes(model, platform, bool(named))
    lost = set(model.signature) & set(absent)
    remedy = f"Name its own reference genes with `lungsig add {name} --replace --reference-genes ...`."
    if scale not in NORMALISED_SCALES and not len(references):
        raise NotScorableError(
            f"{name} has {scale} values, and a model of so few log values has no reference genes for them. {remedy}"
        )
    too_few = len(lost) > MOST_ABSENT_SHARE * len(model.signature)
    unscaled = scale not in NORMALISED_SCALES and len(platform.references) < len(references) / 2
    if too_few or unscaled:
        raise NotScorableError(
            f"{name} lacks {len(absent)} of the model's {len(model.genes)} genes: {some(absent, 10)}. "
            f"Train on the genes that it measures, with --genes-from {name}." + ("" if too_few else f" {remedy}")
        )
    return replace(model, platforms=(*(other for other in model.platforms if other.name != name), platform))


def _with_reference_genes(model: Model, reference: Patients, named: Sequence[str]) -> tuple[Model, np.ndarray]:
    """Add a panel's own reference genes to those that the model reads, and return their positions."""
    models_name = {theirs: ours for ours, theirs in reference.symbols_in(reference.name, model.genes).items()}
    named = [models_name.get(gene, gene) for gene in named]
    genes = tuple(dict.fromkeys([*model.genes, *named]))
    model = replace(
        model,
        genes=genes,
        units=np.append(model.units, np.ones(len(genes) - len(model.genes))),
        platforms=tuple(widened(platform, np.arange(len(model.genes)), len(genes)) for platform in model.platforms),
    )
    return model, np.array([genes.index(gene) for gene in named])


def _absent_genes(model: Model, platform: Platform, own_references: bool) -> list[str]:
    """Name the genes that the model was trained with and that `platform` misses."""
    absent = [model.genes[gene] for gene in np.flatnonzero(model.platforms[0].measured & ~platform.measured)]
    return [gene for gene in absent if gene in model.signature] if own_references else absent
