"""How much to measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    quick: bool
    chosen_rounds: int | None

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def rounds(self, full: int) -> int:
        return self.chosen_rounds or self.size(full, 1)
