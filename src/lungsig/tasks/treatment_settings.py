"""The settings of a study of chemotherapy, with the trials' hazard ratios."""

from typing import Any

from pydantic import Field, field_validator

from lungsig.tasks.settings import Endpoint, Names, StudySettings

# For death, with 95% limits: Pignon et al. 2008, J Clin Oncol, "Lung adjuvant cisplatin evaluation".
LACE = {"IA": (1.40, 0.95, 2.06), "IB": (0.93, 0.78, 1.10), "II": (0.83, 0.73, 0.95), "III": (0.83, 0.72, 0.94)}
LACE_SOURCE = (
    "The hazard ratio is from LACE, which pooled five trials (Pignon et al. 2008). Those were of cisplatin, before "
    "targeted therapy and immunotherapy."
)
# JBR.10 is one of those five.
IN_LACE = ["gse14814", "jbr10"]
# The ways to give each stage that adjuvant chemotherapy is for.
STAGE_KEYS = {"I": ("IA", "IB"), "II": ("IIA", "IIB"), "III": ("IIIA", "IIIB")}
GUIDELINE_STAGES = ("II", "III")


class TreatmentSettings(StudySettings):
    min_benefit_months: float = Field(default=1.0, ge=0, le=60)
    landmark_months: float = Field(default=6.0, ge=0, le=24)
    hazard_ratios: dict[str, tuple[float, float, float]] = LACE
    hazard_ratio_source: str = Field(default="", max_length=200)
    hazard_ratio_endpoint: Endpoint = "os"
    counted_in_hazard_ratios: Names = IN_LACE

    @field_validator("hazard_ratios", mode="before")
    @classmethod
    def _in_capitals(cls, ratios: Any) -> Any:
        return (
            {str(key).strip().upper(): value for key, value in ratios.items()} if isinstance(ratios, dict) else ratios
        )

    @field_validator("hazard_ratios")
    @classmethod
    def _whole(cls, ratios: dict[str, tuple[float, float, float]]) -> dict[str, tuple[float, float, float]]:
        known = [key for stage, halves in STAGE_KEYS.items() for key in (stage, *halves)]
        for key, (ratio, low, high) in ratios.items():
            if key not in known:
                raise ValueError(f"{key} is not one of {', '.join(known)}")
            if not 0 < low < ratio < high < float("inf"):
                raise ValueError(f"give {key} as [ratio, lower limit, upper limit], such as [0.83, 0.73, 0.95]")
        for stage, halves in STAGE_KEYS.items():
            if stage not in ratios and not set(halves) <= set(ratios):
                raise ValueError(f"give a ratio for stage {stage}, or for both {' and '.join(halves)}")
        return ratios

    @property
    def has_trial_effect(self) -> bool:
        """A ratio for one endpoint says nothing of another, and LACE's are for death."""
        return self.endpoint == ("os" if self.hazard_ratios == LACE else self.hazard_ratio_endpoint)

    @property
    def trial_source(self) -> str:
        if self.hazard_ratios == LACE:
            return LACE_SOURCE
        source = self.hazard_ratio_source.rstrip(". ") or "the study's own settings"
        return f"The hazard ratio is from {source}."
