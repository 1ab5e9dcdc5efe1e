"""Write a model's folder. It is an MLflow model, with what a person needs beside it."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from lungsig.engine.lineup import sources_of
from lungsig.engine.model_folder import CARD, FROZEN, PAGE_TEXT, RMA_REFERENCES, UNREGISTERED, Description
from lungsig.engine.prediction import score_table
from lungsig.engine.record import Recipe, StudyRecord
from lungsig.errors import InputError
from lungsig.handover.calculator import calculator_page
from lungsig.handover.readme import CALCULATOR, EXAMPLE, EXAMPLE_ANSWERS, readme
from lungsig.papers.kinds import KINDS
from lungsig.registry.card import full_card
from lungsig.registry.packaging import example_patients, gene_aliases, save_mlflow_model
from lungsig.report.formula import hand_formula
from lungsig.report.patient_pages import page_text
from lungsig.scoring.checksums import DESCRIPTION, write_checksums
from lungsig.scoring.model import Model
from lungsig.spreadsheet import write_csv
from lungsig.tasks.horizon import HorizonTask

EXAMPLE_PATIENTS = 3


def check_destination(folder: Path) -> None:
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise InputError(f"{folder} is there already, and an export replaces nothing. Name a new or an empty folder.")


def export_model(
    folder: Path,
    record: StudyRecord,
    recipe: Recipe,
    model: Model,
    version: str = UNREGISTERED,
    gene_index: Path | None = None,
    rma_files: Mapping[str, Iterable[Path]] = {},
) -> None:
    """Export `model`, which `recipe` made in the study of `record`.

    `gene_index` is a workspace's table of gene names. `rma_files` are, by platform, those that CEL files need.
    """
    check_destination(folder)
    if not model.servable:
        raise InputError(f"{recipe.variant} can't be exported: only linear models and trees can. Use it from Python.")
    aliases = gene_aliases(model, gene_index)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "model")
        save_mlflow_model(model, draft, aliases, version)
        _write_text(draft / FROZEN / DESCRIPTION, json.dumps(asdict(_description(record, recipe)), indent=1))
        _write_text(
            draft / FROZEN / PAGE_TEXT, json.dumps(page_text(record, recipe.variant, model)._asdict(), indent=1)
        )
        for platform, files in rma_files.items():
            for file in files:
                (draft / FROZEN / RMA_REFERENCES / platform).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, draft / FROZEN / RMA_REFERENCES / platform / file.name)
        _write_text(draft / CARD, full_card(record, recipe.variant, model))
        _write_formula(draft, model)
        _write_genes(draft, model, aliases)
        _write_example(draft, model, version)
        if page := calculator_page(record, recipe.variant, model, version, aliases):
            _write_text(draft / CALCULATOR, page)
        _write_text(draft / "README.md", readme(model, {path.name for path in draft.iterdir()}))
        # MLflow has run the entry point, and Python rewrites its compiled copies as it likes.
        for compiled in list(draft.rglob("__pycache__")):
            shutil.rmtree(compiled)
        write_checksums(draft)
        shutil.copytree(draft, folder, dirs_exist_ok=True)


def _description(record: StudyRecord, recipe: Recipe) -> Description:
    kind = KINDS[record.kind]
    return Description(
        study=record.study,
        variant=recipe.variant,
        cohort=record.cohort,
        endpoint=recipe.settings.endpoint,
        horizon=recipe.settings.horizon,
        at_horizon=issubclass(kind.task_type, HorizonTask),
        sources=list(sources_of(kind, recipe)),
    )


def _write_formula(folder: Path, model: Model) -> None:
    if formula := hand_formula(model):
        mark = ["SIMULATED DATA."] if model.simulated else []
        _write_text(folder / "formula.txt", "\n".join([*mark, "The numbers are in formula.csv.", *formula.steps]))
        write_csv(formula.terms, folder / "formula.csv")


def _write_genes(folder: Path, model: Model, aliases: Mapping[str, str]) -> None:
    """List what a laboratory must measure on each platform."""
    if not model.genes:
        return
    names: dict[str, list[str]] = {gene: [] for gene in model.genes}
    for name, gene in sorted(aliases.items()):
        names[gene].append(name)
    rows = []
    for platform in model.platforms:
        signature = model.signature_on(platform)
        for gene in (gene for gene, needed in zip(model.genes, platform.measured, strict=True) if needed):
            role = "signature" if gene in signature else "reference"
            rows.append((platform.name, platform.scale, gene, role, "|".join(names[gene])))
    write_csv(pd.DataFrame(rows, columns=["platform", "scale", "gene", "role", "aliases"]), folder / "genes.csv")


def _write_example(folder: Path, model: Model, version: str) -> None:
    patients = example_patients(model)[:EXAMPLE_PATIENTS]
    patients.index = pd.Index([f"made-up-{number + 1}" for number in range(len(patients))], name="patient")
    write_csv(patients, folder / EXAMPLE)
    write_csv(score_table(model, version, patients), folder / EXAMPLE_ANSWERS)


def _write_text(path: Path, text: str) -> None:
    path.write_bytes(f"{text}\n".encode())
