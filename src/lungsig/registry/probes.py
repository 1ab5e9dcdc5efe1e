"""Made-up patients for a model: its request example, and the test that its packaged copy must pass.

Real patients can't serve, since a model holds no patient's values.
"""

import numpy as np
import pandas as pd

from lungsig.scoring.model import Model
from lungsig.scoring.scales import LOG_SCALES

PROBES = 40


def probe_patients(model: Model) -> pd.DataFrame:
    """Draw patients like those of the first training cohort, then of each other platform in turn."""
    rng = np.random.default_rng(0)
    table = {}
    for field in model.fields:
        drawn = rng.choice(field.seen, PROBES) if field.seen else rng.uniform(field.low, field.high, PROBES).round(1)
        table[field.name] = drawn.astype(object if field.seen else float)
    if not model.genes:
        return pd.DataFrame(table, range(PROBES))
    platforms = [model.platforms[row % len(model.platforms)] for row in range(PROBES)]
    values = []
    for platform in platforms:
        logs = platform.centre + rng.standard_normal(len(model.genes)) * np.nan_to_num(platform.spread, posinf=0)
        logs[platform.references] = platform.reference_levels
        values.append(logs.round(2) if platform.scale in LOG_SCALES else np.maximum(2**logs - 1, 0).round(1))
    table |= dict(zip(model.genes, np.transpose(values), strict=True))
    return pd.DataFrame(table).assign(platform=[platform.name for platform in platforms])


def training_time_answers(model: Model, probes: pd.DataFrame) -> pd.DataFrame:
    """Answer as evaluation does, from the model in memory."""
    clinical = {field.name: probes[field.name].to_numpy() for field in model.fields}
    platforms = probes.get("platform", pd.Series(index=probes.index)).to_numpy()
    scores = model.standardise(probes[list(model.genes)].to_numpy(np.float32), platforms)
    return pd.DataFrame(model.answer_for(clinical, scores))[list(model.answer.served)]
