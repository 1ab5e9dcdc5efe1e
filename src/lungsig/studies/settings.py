"""The settings that every kind of study has. A kind adds its own in a subclass."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

from lungsig.cohort.endpoints import Endpoint
from lungsig.preprocess.inputs import REFERENCE_GENES


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


# The name of a study or variant, which goes into paths and MLflow's names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
# How many genes a panel measures, its reference genes included.
PanelGenes = Annotated[int, Field(gt=REFERENCE_GENES)]
# A list of names, or one name by itself.
Names = Annotated[list[str], BeforeValidator(_listed), AfterValidator(lambda names: list(dict.fromkeys(names)))]


class Strict(BaseModel):
    """Settings in which a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class StudySettings(Strict):
    train: Names = []
    external: Names = []
    genes_from: Names = []
    platforms: Names = []
    variants: Names = []
    where: str | None = None
    holdout_sites: Names = []
    published: bool = False
    seed: int = Field(0, ge=0, lt=2**32)
    folds: int = Field(5, ge=2, le=20)
    repeats: PositiveInt = 3
    split_by: Literal["patient", "site"] = "patient"
    endpoint: Endpoint = "os"
    horizon: float = Field(5.0, ge=0.25, le=30)
    covariates: Names = ["stage", "age", "sex"]
    strata: Names = []
    random_sets: NonNegativeInt = 1000

    @property
    def cohorts(self) -> list[str]:
        return list(dict.fromkeys([*self.train, *self.external, *self.genes_from, *self.platforms]))
