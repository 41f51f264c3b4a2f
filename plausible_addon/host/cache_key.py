"""Lets `lru_cache` remember what is slow to work out from something that has no hash of its own."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class CacheKey(Generic[Value]):
    """It compares by its signature alone."""

    signature: Hashable
    value: Value = field(compare=False)
