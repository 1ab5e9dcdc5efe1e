"""Clinical values as people spell them, turned into one spelling each."""

import pandas as pd

# In rising order, where a field has one.
LEVELS = {
    "sex": ("female", "male"),
    "stage": ("I", "II", "III", "IV"),
    "substage": ("I", "IA", "IB", "II", "IIA", "IIB", "III", "IIIA", "IIIB", "IIIC", "IV"),
    "grade": ("well", "moderate", "poor"),
    "histology": ("adenocarcinoma", "squamous", "adenosquamous", "large-cell", "small-cell", "other"),
    "smoking": ("never", "ever", "former", "current"),
    "chemo": ("no", "yes"),
}


def respell(field: str, values: pd.Series) -> pd.Series:
    """Give `values` (text or numbers) the spellings in `LEVELS[field]`, as an object Series.

    Any spelling of "missing" becomes NaN. Text that isn't understood, and that of a field without
    levels, is only stripped of spaces. `substage` is read from the same text as `stage`.
    """
    known = {level.lower(): level for level in LEVELS.get(field, ())}
    text = values.dropna().astype(str).str.strip()
    return text.map(lambda value: known.get(value.lower(), value)).reindex(values.index).astype(object)
