"""Checking the arguments of the public Python functions, so that a mistake is a TeamsheetError that names it."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from teamsheet.base.errors import TeamsheetError, explain


def checked[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Convert each argument to its annotated type, such as text to a Path. An OSError is converted too."""
    signature = inspect.signature(function)

    @functools.cache
    def adapter(name: str) -> TypeAdapter[Any]:
        kind: Any = signature.parameters[name].annotation
        return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TeamsheetError(f"{function.__qualname__}: {error}.") from None
        for name, value in bound.arguments.items():
            if signature.parameters[name].annotation is not inspect.Parameter.empty:
                try:
                    (bound.arguments[name],) = adapter(name).validate_python((value,))
                except ValidationError as error:
                    why = error.errors()[-1]["msg"]
                    raise TeamsheetError(f"{function.__qualname__}: `{name}` is {value!r:.80}. {why}.") from None
        try:
            return function(*bound.args, **bound.kwargs)
        except OSError as error:
            raise TeamsheetError(explain(error)) from error

    return call
