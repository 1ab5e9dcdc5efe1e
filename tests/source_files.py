"""Simulated files in the layouts of GEO, the GDC, Xena and Affymetrix."""

import io
import struct
import tarfile

import numpy as np


def lines(*rows, delimiter="\t"):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def series_matrix(samples, values, platform="GPL96", processing="RMA"):
    """`samples` has each accession's characteristics as `key: value`, and `values` a row for each probe."""

    def quoted(cells):
        return [f'"{cell}"' for cell in cells]

    depth = max(map(len, samples.values()))
    padded = [[*cells, *[""] * (depth - len(cells))] for cells in samples.values()]
    return lines(
        ["!Series_title", '"Simulated"'],
        [],
        ["!Sample_geo_accession", *quoted(samples)],
        *(["!Sample_characteristics_ch1", *quoted(line)] for line in zip(*padded, strict=True)),
        ["!Sample_data_processing", *quoted([processing] * len(samples))],
        ["!Sample_platform_id", *quoted([platform] * len(samples))],
        ["!series_matrix_table_begin"],
        quoted(["ID_REF", *samples]),
        *([f'"{probe}"', *row] for probe, row in values.items()),
        ["!series_matrix_table_end"],
    )


def platform_table(symbols, first_line="^Annotation", column="Gene symbol"):
    table = [["ID", "Gene title", column], *([probe, '5" end', symbol] for probe, symbol in symbols.items())]
    return lines([first_line], ["#ID = probe"], ["!platform_table_begin"], *table, ["!platform_table_end"])


def star_counts(counts):
    header = ["gene_id", "gene_name", "gene_type", "unstranded", "stranded_first", "tpm_unstranded"]
    genes = (
        [f"ENSG{number:011d}.1", gene, "protein_coding", count, 0, 1.5]
        for number, (gene, count) in enumerate(counts.items())
    )
    return lines(["# gene-model: GENCODE v36"], header, ["N_unmapped", "", "", 99, 99, ""], *genes)


def htseq_counts(counts):
    return lines(*counts.items(), ["__no_feature", 9], ["__alignment_not_unique", 9])


def intensities(arrays, cells, seed=0):
    """Normal background under log-normal signal, to one decimal as scanners give it."""
    rng = np.random.default_rng(seed)
    level = rng.normal(6, 2, cells)
    for _ in range(arrays):
        signal = 2 ** (level + rng.normal(0, 0.4, cells) + rng.normal(0, 0.3))
        yield np.minimum(signal + rng.normal(80, 10, cells), 46_000).round(1).astype(np.float32)


def binary_cel(values, chip="Toy"):
    side = int(len(values) ** 0.5)
    texts = (f"Cols={side}\nRows={side}\nDatHeader=[0..1] x \x14 {chip}.1sq \x14\nAlgorithm=P\n".encode(), b"P", b"P")
    cells = np.zeros(len(values), [("mean", "<f4"), ("deviation", "<f4"), ("pixels", "<i2")])
    cells["mean"] = values
    header = b"".join(struct.pack("<i", len(text)) + text for text in texts)
    return struct.pack("<5i", 64, 4, side, side, len(values)) + header + bytes(16) + cells.tobytes()


def text_cel(values):
    side = int(len(values) ** 0.5)
    cells = "".join(
        f"{cell % side:3}\t{cell // side:3}\t{value:.1f}\t1.0\t 25\r\n" for cell, value in enumerate(values)
    )
    return (
        f"[CEL]\r\nVersion=3\r\n\r\n[HEADER]\r\nCols={side}\r\nRows={side}\r\nDatHeader= Toy.1sq \r\n"
        f"\r\n[INTENSITY]\r\nNumberCells={len(values)}\r\nCellHeader=X\tY\tMEAN\tSTDV\tNPIXELS\r\n"
        f"{cells}\r\n[MASKS]\r\nNumberCells=0\r\n"
    ).encode()


def calvin_cel(values):
    def wide(text):
        return struct.pack(">I", len(text)) + text.encode("utf-16-be")

    header = wide("affymetrix-array-type") + struct.pack(">I", 8) + "Toy\0".encode("utf-16-be")
    group = 10 + len(header)
    dataset = wide("Intensity") + struct.pack(">I", len(values))
    places = struct.pack(">4I", 0, group + 8, group + 16 + len(dataset), 0)
    return struct.pack(">2B2I", 59, 1, 1, group) + header + places + dataset + values.astype(">f4").tobytes()


def probe_sets(side, probes=5):
    """Perfect matches fill the even rows of a square chip, and each has its mismatch below it."""
    cells = np.arange(side * side).reshape(side, side)[: side - 1 : 2].ravel()
    return {f"set{number:05d}_at": cells[number * probes :][:probes] for number in range(len(cells) // probes)}


def text_cdf(sets, side):
    text = f"[CDF]\nVersion=GC3.0\n\n[Chip]\nName=Toy\nRows={side}\nCols={side}\nNumberOfUnits={len(sets)}\n"
    for unit, (name, cells) in enumerate(sets.items()):
        text += f"\n[Unit{unit}_Block1]\nName={name}\nNumCells={2 * len(cells)}"
        for number, (cell, below) in enumerate((cell, below) for cell in cells for below in (0, 1)):
            place = f"{cell % side}\t{cell // side + below}"
            text += f"\nCell{number + 1}={place}\tN\tcontrol\t{name}\t0\t13\tA\t{'TA'[below]}\tA\t0"
    return text.encode()


def binary_cdf(sets, side):
    units = []
    for name, cells in sets.items():
        unit = struct.pack("<HB4IB", 1, 1, len(cells), 1, 2 * len(cells), 0, 2)
        unit += struct.pack("<2I10x64s", len(cells), 2 * len(cells), name.encode())
        for cell, below in ((cell, below) for cell in cells for below in (0, 1)):
            unit += struct.pack("<i2Hi2s", 0, cell % side, cell // side + below, 0, (b"TA", b"AA")[below])
        units.append(unit)
    header = struct.pack("<2I2H3I", 67, 1, side, side, len(sets), 0, 0) + bytes(64 * len(sets))
    places = len(header) + 4 * len(sets) + np.cumsum([0, *map(len, units[:-1])])
    return header + places.astype("<u4").tobytes() + b"".join(units)
