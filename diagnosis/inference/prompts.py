"""What models are asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from diagnosis.method.statements import Statement, parse_statements

MAX_SENTENCES = 24
"""Of one rationale, when it is structured sentence by sentence."""

_PLACEHOLDER = re.compile(r"\{(question|options)\}")


@dataclass(frozen=True)
class Prompts:
    choice: str = "{question}\n{options}\nAnswer with the letter of the right option."
    short: str = "{question}\nAnswer with one word or a short phrase."
    open: str = "{question}"
    rationale: str = (
        "Describe what you see in the image that supports your answer, "
        "as a bulleted list of at most five short sentences."
    )
    rationale_again: str = "Describe the parts of the image that matter for this question, in full sentences."
    """Takes the place of `rationale` if that leads to no triplet."""
    structuring: str = (
        "Now rewrite each of those points as a triplet that links two things in the image. "
        "Write one triplet to a line and nothing else, in exactly this form:\n"
        "(Entity: a, Relationship: r, Entity: b)"
    )
    sentence: str = "Rewrite each sentence as the one triplet that says most, in the sentence's own words."
    sentence_examples: str = (
        "A heron is standing in the shallow pond.\n"
        "(Entity: heron, Relationship: standing in, Entity: pond)\n"
        "In the image we can see a violin lying on a wooden stool.\n"
        "(Entity: violin, Relationship: lying on, Entity: stool)\n"
        "The lantern is bright yellow, which suggests that it is lit.\n"
        "(Entity: lantern, Relationship: is, Entity: yellow)\n"
        "The picture shows a sailor holding a thick rope in his hands.\n"
        "(Entity: sailor, Relationship: holding, Entity: rope)"
    )
    """A sentence and its triplet, on alternate lines."""

    def faults(self) -> dict[str, str]:
        """Return what is wrong, by field."""
        needed = {"choice": ["{question}", "{options}"], "short": ["{question}"], "open": ["{question}"]}
        faults = {
            name: f"This prompt must contain {' and '.join(placeholders)}."
            for name, placeholders in needed.items()
            if not all(placeholder in getattr(self, name) for placeholder in placeholders)
        }
        lines = self._example_lines()
        if len(lines) % 2 or not all(len(parse_statements(line)) == 1 for line in lines[1::2]):
            faults["sentence_examples"] = "Put each sentence on one line, and its triplet on the next."
        return faults

    def question(self, question: str, *, kind: str, choices: Sequence[str]) -> str:
        options = "\n".join(f"{letter}. {text}" for letter, text in zip(ascii_uppercase, choices, strict=False))
        values = {"question": question, "options": options}
        return _PLACEHOLDER.sub(lambda found: values[found[1]], getattr(self, kind))

    def sentence_turns(self, sentence: str) -> tuple[str, ...]:
        first, *rest = [*self._example_lines(), sentence]
        return (f"{self.sentence}\n{first}", *rest)

    def structuring_examples(self) -> list[Statement]:
        return parse_statements(self.structuring)

    def _example_lines(self) -> list[str]:
        return [line.strip() for line in self.sentence_examples.splitlines() if line.strip()]
