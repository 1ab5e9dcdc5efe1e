"""Public cohorts, read by the recipes in `recipes.yaml`."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import yaml
from pydantic import BaseModel, ConfigDict

from lungsig.cohort.cohort import Cohort
from lungsig.errors import InputError, some
from lungsig.intake.readers import geo, sources
from lungsig.intake.readers.download import Downloader
from lungsig.intake.readers.files import read_file
from lungsig.intake.reading import PROBES_ADVICE, read_cohort
from lungsig.scoring.scales import Scale


class Recipe(BaseModel):
    """A GEO series has a `platform`, and a TCGA cohort a `project`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    platform: str = ""
    annotation: sources.PlatformForm = "curated"
    project: str = ""
    patients: int | tuple[int, int]
    deaths: int | None = None
    scale: Scale | None = None
    log10: bool = False
    randomised: bool = False
    columns: dict[str, str]
    recode: dict[str, dict[str, str]] = {}
    exclude: dict[str, list[str]] = {}
    sites: dict[str, list[tuple[int, int]]] = {}
    histology: str | None = None  # Of every patient.


class Processing(NamedTuple):
    """Whether a series' values come from its CEL files by RMA, and whether they stay by probe set."""

    raw: bool = False
    probe_sets: bool = False

    def cohort_name(self, source: str) -> str:
        """Name each form apart, so that a workspace can hold several."""
        suffixes = {"rma": self.raw, "probes": self.probe_sets}
        return "-".join([source, *(suffix for suffix, applies in suffixes.items() if applies)])

    def check(self, source: str) -> None:
        platforms = {name: recipe.platform for name, recipe in recipes().items() if recipe.platform}
        affymetrix = [name for name, platform in platforms.items() if platform in sources.CDF_PACKAGES]
        for flag, asked, series in ("--raw", self.raw, affymetrix), ("--probe-sets", self.probe_sets, platforms):
            if asked and source not in series:
                raise InputError(f"{flag} is for {', '.join(series)}. Fetch {source} by itself, without it.")


AS_DEPOSITED = Processing()


def recipes() -> dict[str, Recipe]:
    """The recipes, by the name of the cohort that each makes."""
    entries = yaml.safe_load((files("lungsig.intake") / "recipes.yaml").read_bytes())
    return {name.lower(): Recipe(**entry) for name, entry in entries.items()}


def fetch_cohort(
    source: str,
    downloader: Downloader,
    gene_index: Path | None = None,
    recode: Mapping[str, Mapping[str, str]] = {},
    processing: Processing = AS_DEPOSITED,
) -> Cohort:
    recipe, name, cdf = recipes()[source], processing.cohort_name(source), None
    if recipe.project:
        found = sources.tcga_files(downloader, recipe.project)
    elif processing.probe_sets:
        found = sources.series_files(downloader, source.upper(), recipe.platform, None)
        gene_index = None
    else:
        found = sources.series_files(downloader, source.upper(), recipe.platform, recipe.annotation)
    if processing.raw:
        cdf = sources.chip_layout(downloader, recipe.platform)
        found = found._replace(expression=sources.raw_arrays(downloader, source.upper()))
        recipe = recipe.model_copy(update={"scale": "log2"})
    columns, codes = dict(recipe.columns), dict(recipe.recode)
    if recipe.sites:
        columns["site"] = "geo_accession"
        codes["site"] = {
            f"GSM{number}": site
            for site, ranges in recipe.sites.items()
            for first, last in ranges
            for number in range(first, last + 1)
        }
    codes |= {part: {**codes.get(part, {}), **more} for part, more in recode.items()}
    try:
        cohort = read_cohort(
            name, *found, columns, None, recipe.randomised,
            recode=codes, exclude=recipe.exclude, log10=recipe.log10, cdf=cdf, gene_index=gene_index,
            logged_counts=bool(recipe.project),
        )  # fmt: skip
        _check(cohort, recipe)
    except InputError as error:
        command = f"{_add_command(name, *found, cdf)} {_options(recipe)}"
        raise InputError(
            f"{source} no longer fits its recipe, so nothing was added. {error}\n"
            f"Try again with --refresh, or read the files yourself: {command}"
        ) from error
    if processing.probe_sets:
        cohort = replace(cohort, notes=tuple(note for note in cohort.notes if note != PROBES_ADVICE))
    if recipe.histology:
        cohort = replace(cohort, clinical=cohort.clinical.assign(histology=recipe.histology))
    return cohort


def describe_series(series: str, downloader: Downloader) -> list[str]:
    """Download a series that has no recipe, and show its fields and the command that adds it."""
    lines = []
    for matrix in sources.series_matrices(downloader, series):
        file = read_file(matrix)
        platform, samples = geo.series_platform(file), geo.read_samples(file)
        lines.append(f"{series} has {len(samples):,} samples on {platform}, with these fields:")
        lines += [f"  {name}: {some(cells.dropna().unique(), 4)}" for name, cells in samples.items()]
        annotation = None
        for form in ("curated", "full"):
            try:
                annotation = annotation or sources.platform_table(downloader, platform, form)
            except InputError as error:
                lines += [f"{platform} came without gene symbols. {error}"] * (form == "full")
        lines.append("It has no recipe, so it was not added. Say which fields are its outcome, and in what unit:")
        command = _add_command(series.lower(), [matrix], matrix, annotation)
        lines.append(f"  {command} --column os_months=FIELD --column os_event=FIELD")
    return lines


def _check(cohort: Cohort, recipe: Recipe) -> None:
    clinical = cohort.clinical
    fewest, most = (recipe.patients,) * 2 if isinstance(recipe.patients, int) else recipe.patients
    if not fewest <= len(clinical) <= most:
        expected = f"{fewest}" if fewest == most else f"{fewest} to {most}"
        raise InputError(f"It has {len(clinical)} patients, where {expected} were expected.")
    if recipe.deaths not in (None, deaths := int((clinical["os_event"] == 1).sum())):
        raise InputError(f"It has {deaths} deaths, where {recipe.deaths} were expected.")
    if recipe.scale not in (None, cohort.scale):
        raise InputError(f"Its values look {cohort.scale}, where {recipe.scale} was expected.")
    if recipe.sites and len(strangers := clinical.index[~clinical["site"].isin(recipe.sites)]):
        raise InputError(f"It has samples of no known site: {some(strangers)}.")


def _options(recipe: Recipe) -> str:
    """As much of a recipe as `lungsig add` has options for."""
    words = [word for pair in recipe.columns.items() for word in ("--column", "=".join(pair))]
    for part, codes in recipe.recode.items():
        words += ["--recode", f"{part}:{','.join(map('='.join, codes.items()))}"]
    return shlex.join(words + ["--log10"] * recipe.log10 + ["--randomised"] * recipe.randomised)


def _add_command(
    name: str, clinical: list[Path], expression: Path, annotation: Path | None, cdf: Path | None = None
) -> str:
    options: list[tuple[str, Path | None]] = [("--clinical", path) for path in clinical]
    options += [("--expression", expression), ("--annotation", annotation), ("--cdf", cdf)]
    return shlex.join(["lungsig", "add", name, *(str(word) for option in options if option[1] for word in option)])
