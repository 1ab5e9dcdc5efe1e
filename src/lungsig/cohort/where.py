"""Choose patients by a condition such as `stage == 'I' and age < 70`. The text is parsed, never run."""

import ast
import operator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from lungsig.errors import InputError
from lungsig.scoring.spellings import LEVELS, respell

COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def matches(clinical: pd.DataFrame, condition: str) -> np.ndarray:
    """Mark the patients for whom `condition` is known to hold: a missing value matches nothing."""
    try:
        return _evaluate(ast.parse(condition.strip(), mode="eval").body, clinical).to_numpy(bool, na_value=False)
    except (SyntaxError, ValueError, TypeError) as error:
        reason = str(error) if isinstance(error, InputError) else "Compare a column with a number or quoted text."
        raise InputError(
            f"Can't use the condition {condition!r}. {reason} For example: stage in ['I', 'II'] and age < 70"
        ) from error


def _evaluate(node: ast.expr, clinical: pd.DataFrame) -> pd.Series:
    match node:
        case ast.BoolOp(op=joiner, values=parts):
            join = operator.and_ if isinstance(joiner, ast.And) else operator.or_
            return reduce(join, (_evaluate(part, clinical) for part in parts))
        case ast.UnaryOp(op=ast.Not(), operand=part):
            return ~_evaluate(part, clinical)
        case ast.Compare(left=ast.Name(id=column), ops=[ast.In() | ast.NotIn() as test], comparators=[options]):
            listed = ast.literal_eval(options)
            if isinstance(listed, str):
                listed = [listed]
            found = reduce(operator.or_, (_compare(clinical, column, operator.eq, one) for one in listed))
            return found if isinstance(test, ast.In) else ~found
        case ast.Compare(left=ast.Name(id=column), ops=[test], comparators=[value]) if type(test) in COMPARISONS:
            return _compare(clinical, column, COMPARISONS[type(test)], ast.literal_eval(value))
    raise SyntaxError


def _compare(clinical: pd.DataFrame, column: str, compare: Any, value: Any) -> pd.Series:
    if column not in clinical:
        raise InputError(f"There is no column {column}; there are {', '.join(clinical.columns)}.")
    if column == "stage" and "substage" in clinical and _respelt("substage", value) not in LEVELS["stage"]:
        column = "substage"
    values = clinical[column]
    if column in LEVELS:
        if (level := _respelt(column, value)) not in LEVELS[column]:
            raise InputError(f"{value!r} is not one of {', '.join(LEVELS[column])}.")
        values, value = (values.map({name: i for i, name in enumerate(LEVELS[column])}), LEVELS[column].index(level))
    elif values.dtype == object:
        values, value = values.astype("string").str.casefold(), str(value).casefold()
    else:
        value = float(value)
    return compare(values, value).astype("boolean").mask(values.isna())


def _respelt(column: str, value: Any) -> str:
    return respell(column, pd.Series([value]))[0]
