"""What is known of a mathematical answer once it is read. No answer key goes into it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    vote: str
    value: str | None  # What it says the answer is: the 5 of `x = 5`. None for `x + y = 5`.
    equation: str | None = None  # The same however the terms of an equation are moved or scaled.
    subject: str | None = None  # The letter that it speaks of: the x of `x = 5` and of `x > 5`.
    is_text: bool = False  # It could not be read as mathematics, so only its spelling counts.

    @classmethod
    def of(cls, value: str, *, is_text: bool = False) -> "Form":
        return cls(value, value, is_text=is_text)

    def equals(self, other: "Form") -> bool:
        if self.equation and self.equation == other.equation:
            return True
        if self.subject and other.subject and self.subject != other.subject:
            return False
        return self.value is not None and self.value == other.value
