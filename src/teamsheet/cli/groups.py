"""Letting commands share a group of options, which Typer cannot do by itself."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def with_groups_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that Typer sees the fields of each dataclass parameter as separate options."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        each.name: each.annotation for each in parameters if dataclasses.is_dataclass(each.annotation)
    }

    def fields_of(name: str) -> list[inspect.Parameter]:
        return list(inspect.signature(groups[name]).parameters.values())

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        filled = {}
        for name, group in groups.items():
            filled[name] = group(**{field.name: values.pop(field.name) for field in fields_of(name)})
        command(**values, **filled)

    flat = [field for each in parameters for field in (fields_of(each.name) if each.name in groups else [each])]
    vars(expanded)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    expanded.__annotations__ = {each.name: each.annotation for each in flat}
    return expanded
