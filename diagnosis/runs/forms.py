from dataclasses import asdict
from typing import Any

from django import forms
from django.conf import settings

from annotation.datasets.models import Dataset
from annotation.jobs.profiles import PROFILES
from diagnosis.inference.models import PromptSet
from diagnosis.inference.presets import PRESETS
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import PRECISIONS
from diagnosis.method.audit import USED_EFFECT
from diagnosis.method.behaviour import Thresholds
from diagnosis.method.protocols import DEFAULT, PUBLISHED
from diagnosis.runs.options import options_for_each, thresholds_from


def _share(label: str, initial: float, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, initial=initial, help_text=help_text, min_value=0, max_value=1, required=False)


class ThresholdsForm(forms.Form):
    divergent = _share("Divergent below", Thresholds.divergent)
    aligned = _share("Aligned from", Thresholds.aligned)
    contradiction = _share("Contradiction from", Thresholds.contradiction)

    def thresholds(self, others: Thresholds) -> Thresholds:
        return thresholds_from(self.cleaned_data, others)


class LaunchForm(ThresholdsForm):
    datasets = forms.TypedMultipleChoiceField(
        choices=lambda: Dataset.objects.values_list("pk", "name"),
        coerce=lambda pk: Dataset.objects.get(pk=pk),
        widget=forms.CheckboxSelectMultiple,
    )
    presets = forms.MultipleChoiceField(
        label="Models",
        choices=[(name, name) for name in PRESETS.values()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    others = forms.CharField(
        label="Other models",
        widget=forms.Textarea({"rows": 2}),
        required=False,
        help_text="One to a line: a Hugging Face id, a folder on the worker, or a name that the endpoint serves.",
    )
    endpoint = forms.CharField(
        required=False,
        max_length=500,
        help_text="An OpenAI-compatible base URL ending in /v1. Empty runs the model here.",
    )
    limit = forms.IntegerField(label="First samples only", required=False, help_text="Empty takes them all.")
    image_size = forms.IntegerField(
        required=False, help_text="The longest side in pixels. Lower is faster; empty is the model's own resolution."
    )
    labels_only = forms.BooleanField(required=False, help_text="Skip the occlusions, which are nearly all the cost.")
    audit = forms.BooleanField(required=False, help_text="Also hide the SHOULD-KNOW concepts, and give each a verdict.")
    profile = forms.ChoiceField(
        choices=[(name, name) for name in PROFILES], initial=lambda: settings.PROFILE, help_text="The helper models."
    )
    protocol = forms.ChoiceField(choices=[(DEFAULT, "DiaVLo's"), (PUBLISHED, "as published with the paper")])
    prompts = forms.ChoiceField(
        choices=lambda: [("", "built-in"), *PromptSet.objects.values_list("name", "name")], required=False
    )
    precision = forms.ChoiceField(
        choices=[("", "the best for the device"), *((name, name) for name in PRECISIONS)], required=False
    )
    seed = forms.IntegerField(initial=0, required=False)
    used_effect = _share("Used from an effect of", USED_EFFECT)
    remote_code = forms.BooleanField(
        label="Allow remote code", required=False, help_text="Runs Python from the model's repository on the worker."
    )
    new = forms.BooleanField(label="Start anew", required=False, help_text="Even if a run like this is unfinished.")

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        models = [*chosen.get("presets", []), *filter(None, map(str.strip, chosen.get("others", "").splitlines()))]
        if self.errors:
            return chosen
        try:
            self.options = options_for_each(models, chosen)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return chosen


class PromptSetForm(forms.ModelForm):
    _HELP = {
        "choice": "For a multiple-choice question. {question} and {options} are filled in.",
        "short": "For a question with a short answer.",
        "open": "For an open question.",
        "rationale": "The second turn.",
        "rationale_again": "Takes the second turn's place if that leads to no triplet.",
        "structuring": "The third turn. An example triplet here never becomes a REALLY-KNOW by itself.",
        "sentence": "Opens the request to structure one sentence.",
        "sentence_examples": "A sentence and its triplet, on alternate lines.",
    }

    class Meta:
        model = PromptSet
        fields = ["name"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, text in asdict(Prompts(**(self.instance.texts or {}))).items():
            widget = forms.Textarea({"rows": text.count("\n") + 2})
            self.fields[name] = forms.CharField(
                initial=text, help_text=self._HELP[name], widget=widget, max_length=10_000
            )

    def clean(self) -> dict[str, Any]:
        super().clean()
        if not self.errors:
            self.instance.texts = {name: self.cleaned_data[name].replace("\r\n", "\n") for name in self._HELP}
            for name, fault in Prompts(**self.instance.texts).faults().items():
                self.add_error(name, fault)
        return self.cleaned_data
