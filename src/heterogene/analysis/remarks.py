"""The sentences that an analysis gathers for its summary."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Remarks:
    """Warnings bear on the answer; notes say what was done. `first` warnings lead the rest."""

    first: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, source: Any) -> None:
        self.notes += source.notes
        self.warnings += source.warnings

    @contextmanager
    def taking_warnings(self) -> Iterator[None]:
        """What the estimators say to their user, a failure to converge too, goes in the summary."""
        show_others = warnings.showwarning

        def show(message: Any, category: type[Warning], *where: Any) -> None:
            if issubclass(category, UserWarning):
                self.warnings.append(str(message))
            else:
                show_others(message, category, *where)

        with warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = show  # type: ignore[assignment]
            yield
