from diagnosis.inference.models import PromptSet
from diagnosis.inference.prompts import Prompts


def prompts_named(name: str) -> Prompts:
    """Return a stored set's prompts, or the built-in ones for an empty name."""
    if not name:
        return Prompts()
    if found := PromptSet.objects.filter(name=name).first():
        return Prompts(**found.texts)
    known = ", ".join(PromptSet.objects.values_list("name", flat=True)) or "none yet"
    raise ValueError(f"There is no prompt set named {name!r}. The sets are: {known}.")
