"""Which public cohorts a set of patients comes from, whatever the user has named it."""

from lungsig.cohort.patients import Patients

# A TCGA barcode's second part is its tissue source site, and each site code belongs to one project.
TCGA_SITES = {
    "tcga-luad": "05 35 38 44 49 4B 50 53 55 62 64 67 69 71 73 75 78 80 83 86 91 93 95 97 99 J2 L4 L9 MN MP NJ O1 S2",
    "tcga-lusc": "18 21 22 33 34 37 39 43 46 51 52 56 58 60 63 66 68 6A 70 77 79 85 90 92 94 96 98 "
    "J1 L3 LA MF NC NK O2 XC",
}


def comes_from(patients: Patients, source: str) -> bool:
    """Tell whether any patient is from `source`, by their cohort's name or by a TCGA barcode."""
    ids = patients.clinical.index.get_level_values("patient").str.upper()
    sites = set(ids.str.extract(r"^TCGA[-._](\w\w)[-._]", expand=False).dropna())
    projects = [project for project, codes in TCGA_SITES.items() if sites & set(codes.split())]
    return _bare(source) in map(_bare, [*patients.cohort_names, *projects])


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
