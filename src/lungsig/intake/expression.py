"""From any expression source to a matrix with the patients' ids and the genes' symbols."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from lungsig.errors import InputError
from lungsig.intake.cycles import may_be_cycles, with_cycles_read, without_failed_samples
from lungsig.intake.features import without_bookkeeping
from lungsig.intake.footing import amounts_need_no_check, with_amounts_checked
from lungsig.intake.orientation import upright
from lungsig.intake.readers import cel, containers, gdc, geo, nanostring, qpcr, quantifiers
from lungsig.intake.readers.delimited import Grid
from lungsig.intake.readers.files import File, Source, is_collection, read_file, read_members
from lungsig.intake.readers.matrix import Matrix, as_matrix, read_matrix
from lungsig.intake.readers.outline import read_outline
from lungsig.intake.readers.tables import TableFile, as_table
from lungsig.intake.records import Records
from lungsig.intake.scale_detection import detect_scale
from lungsig.scoring.scales import Scale

RmaReference = dict[str, np.ndarray]
LOG2_OF_10 = np.float32(np.log2(10))


def read_expression(
    path: Source,
    records: Records,
    cdf: Path | None = None,
    reference: RmaReference | None = None,
    scale: Scale | None = None,
    lazily: bool = False,
) -> tuple[Matrix, RmaReference | None]:
    """Read any source of expression, on the `scale` that the user names, if any.

    CEL files are fitted with `cdf`, or else processed one by one against `reference`.
    `lazily` lets a large table's values stay unread until `with_features` chooses some.
    """
    matrix, reference = _read_source(path, records, cdf, reference, scale, lazily)
    if matrix.read_features:
        return matrix, None
    matrix = without_failed_samples(nanostring.without_controls(matrix))
    return with_amounts_checked(matrix, scale, path), reference


def _read_source(
    path: Source, records: Records, cdf: Path | None, reference: RmaReference | None, scale: Scale | None, lazily: bool
) -> tuple[Matrix, RmaReference | None]:
    known = records.columns.table.index
    known = known if records.samples is None else known.append(records.samples)
    with_cycles = partial(with_cycles_read, given=scale, known=known, place=path)
    if is_collection(path):
        scans = read_members(path, cel.CEL_FILES)
        if (first := next(scans, None)) is not None:
            return _read_arrays(chain([first], scans), path, cdf, reference)
        if next(read_members(path, gdc.COUNT_FILES), None) is not None:
            return gdc.read_download(path), None
        if next(read_members(path, nanostring.RCC_FILES), None) is not None:
            return nanostring.read_lanes(path, read_members(path, nanostring.RCC_FILES), known), None
        if counts := quantifiers.read_folder(path):
            return upright(counts, records, path), None
        if wells := qpcr.read_plates(path, known):
            return with_cycles(wells), None
        raise InputError(
            f"{path} holds neither CEL files, RCC files, qPCR exports, nor counts from the GDC, Salmon, kallisto "
            "or RSEM. Name the table itself."
        )

    file = read_file(path)
    if geo.is_series(file):
        return with_cycles(geo.read_series_values(file)), None
    if nanostring.is_rcc(file):
        return nanostring.read_lanes(path, [file], known), None
    if quantifiers.is_quantification(file):
        return upright(quantifiers.read_quantifications([file]), records, path), None
    if gdc.is_counts(file):
        if len(patients := records.columns.table.index) != 1:
            raise InputError(f"{path} holds one unnamed sample. Pass its folder, with the GDC's sample sheet.")
        return gdc.read_counts(file, patients[0]), None
    if cel.is_cel(file) or path.name.lower().endswith((".cel", ".cel.gz")):
        return _read_arrays([file], path, cdf, reference)

    table = as_table(file)
    if containers.program_of(table):
        found = containers.read_measurements(table)
        if isinstance(found, Grid) and (wells := qpcr.read_typed(table.name, found, known)):
            return with_cycles(wells), None
        if isinstance(found, Grid) and (probes := nanostring.read_typed(table.name, found, known)):
            return probes, None
        matrix = as_matrix(found, table.name)
    else:
        if wells := qpcr.read_plate(file, table, known):
            return with_cycles(wells), None
        del file  # A second copy of the whole text.
        if probes := nanostring.read_export(table, known):
            return probes, None
        if lazily and scale is None and (labels := _read_labels(table, records, known, path)):
            return labels, None
        matrix = read_matrix(table)
    return upright(with_cycles(without_bookkeeping(matrix)), records, path), None


def _read_labels(table: TableFile, records: Records, known: pd.Index, path: Source) -> Matrix | None:
    """Leave the values for later if no step that looks at them all would change or refuse any."""
    # The whole table's reader words any refusal.
    with suppress(InputError):
        if (outline := read_outline(table, len(records.columns.table))) is None:
            return None
        some = outline.matrix.with_features(outline.telling)
        if some.unreadable or may_be_cycles(some, known) or not amounts_need_no_check(some.values):
            return None
        blank = replace(outline.matrix, read_features=None)
        labels = nanostring.without_controls(upright(without_bookkeeping(blank), records, path))
        # Otherwise it was turned, or lost rows or columns, and no longer lies as its file does.
        if labels.values is blank.values:
            return replace(labels, read_features=outline.matrix.read_features)
    return None


def _read_arrays(
    scans: Iterable[File], path: Source, cdf: Path | None, reference: RmaReference | None
) -> tuple[Matrix, RmaReference | None]:
    # Imported here, as numba and SciPy take longer to load than most tables do to read.
    from lungsig.intake.readers.cdf import read_cdf
    from lungsig.intake.rma import apply_rma, fit_rma

    if cdf is not None:
        return fit_rma(scans, read_cdf(cdf))
    if reference is None:
        raise InputError(
            f"{path} holds CEL files. To add them, pass their chip's layout as --cdf. "
            "To score them, pass as --platform a cohort that was added from CEL files of that chip."
        )
    return apply_rma(scans, reference), None


def in_base_two(matrix: Matrix, log10: bool) -> Matrix:
    if not (log10 or matrix.log10):
        return matrix
    if matrix.scale:
        raise InputError(f"These files give {matrix.scale} values, not log10. Leave out --log10.")
    return replace(matrix, values=matrix.values * LOG2_OF_10, log10=True)


def as_counts(matrix: Matrix) -> Matrix:
    """Undo log2(count + 1), so that a model of these values takes a new patient's raw counts."""
    if detect_scale(matrix.values) != "log2":
        raise InputError("Its values don't look like log2(count + 1).")
    return replace(matrix, values=np.rint(np.exp2(matrix.values) - 1), scale="counts")
