"""The settings that every kind of study has. A kind adds its own in a subclass."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    ValidationError,
)

from lungsig.cohort.endpoints import event_of
from lungsig.errors import InputError
from lungsig.provenance import VERSIONED_PACKAGES
from lungsig.scoring.platform import REFERENCE_GENES

Endpoint = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
# In `discovered_in`, for a list that may have seen any cohort.
UNKNOWN_SOURCE = "unknown"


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


class EstimatorImport(Strict):
    """A user's estimator: the import path of a class, a function that makes one, or the estimator itself."""

    path: str = Field(pattern=r"^\w+([.:]\w+)+$")
    params: dict[str, Any] = {}

    @property
    def is_library(self) -> bool:
        return re.split("[.:]", self.path)[0] in VERSIONED_PACKAGES


def _as_import(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


class GeneSet(Strict):
    """Genes to search among. A set that was chosen by some cohorts' outcomes is contaminated on those."""

    genes: Names = Field(min_length=1)
    discovered_in: Names = [UNKNOWN_SOURCE]


def _as_gene_set(value: Any) -> Any:
    return {"genes": value} if isinstance(value, list | tuple) else value


class StudySettings(Strict):
    train: Names = []
    external: Names = []
    genes_from: Names = []
    platforms: Names = []
    recalibrate: Names = []
    variants: Names = []
    estimators: dict[Name, Annotated[EstimatorImport, BeforeValidator(_as_import)]] = {}
    gene_sets: dict[str, Annotated[GeneSet, BeforeValidator(_as_gene_set)]] = {}
    grid: bool = False
    where: str | None = None
    holdout_sites: Names = []
    published: bool = False
    seed: int = Field(default=0, ge=0, lt=2**32)
    folds: int = Field(default=5, ge=2, le=20)
    repeats: PositiveInt = 3
    split_by: Literal["patient", "site", "cohort"] | None = None
    endpoint: Endpoint = "os"
    event: str | None = Field(default=None, max_length=60)  # what results call the endpoint's event
    horizon: float = Field(default=5.0, ge=0.25, le=30)
    covariates: Names = ["stage", "age", "sex"]
    strata: Names = []
    random_sets: NonNegativeInt = 1000

    @property
    def event_name(self) -> str:
        return self.event or event_of(self.endpoint)

    @property
    def cohorts(self) -> list[str]:
        return list(dict.fromkeys([*self.train, *self.external, *self.genes_from, *self.platforms, *self.recalibrate]))

    @property
    def leaves_cohorts_out(self) -> bool:
        return self.split_by == "cohort" or (self.split_by is None and len(self.train) >= 3)


Parsed = TypeVar("Parsed", bound=Strict)


def parse_settings(kind: type[Parsed], content: Any, place: str) -> Parsed:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        key, advice = ".".join(map(str, problem["loc"])), problem["msg"]
        if problem["type"] == "extra_forbidden":
            advice = "There is no such setting"
            if len(problem["loc"]) == 1:
                close = get_close_matches(key, list(kind.model_fields), 1) or kind.model_fields
                advice += f"; did you mean {' or '.join(close)}"
        raise InputError(f"In {place}, `{key}` is wrong. {advice}. Correct it where it is set.") from error


class _Named(Strict):
    name: Name


def checked_name(name: str, place: str) -> str:
    return parse_settings(_Named, {"name": name}, place).name
