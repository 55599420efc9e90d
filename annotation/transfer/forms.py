from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotation.formats.scene_graphs import LONG_SIDE, SHORT_SIDE
from annotation.transfer.options import HELP


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = _ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        cleaned = [super(FilesField, self).clean(each, initial) for each in data or [None]]
        return [file for file in cleaned if file]


class LinesField(forms.CharField):
    def __init__(self, *, help_text: str, label: str) -> None:
        widget = forms.Textarea({"rows": 2})
        super().__init__(label=label, required=False, widget=widget, help_text=f"{help_text} One a line.")

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _count(name: str, label: str, **settings: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, required=False, min_value=1, max_value=10**9, help_text=HELP[name], **settings
    )


class SamplesForm(forms.Form):
    dataset = forms.CharField(
        max_length=100,
        help_text="A new name, or an existing dataset's to add to it.",
        widget=forms.TextInput({"list": "dataset-names", "autocomplete": "off"}),
    )
    sources = FilesField(
        label="Questions",
        help_text="One file or several, as published: VQA v2 and LLaVA-Bench keep their answers in a second file.",
    )
    images = FilesField(
        label="Photos",
        required=False,
        help_text="A zip, or a few loose photos. None are needed where the files carry their own.",
    )
    categories = LinesField(label="Categories", help_text=HELP["categories"])
    prefixes = LinesField(label="Question prefixes", help_text=HELP["prefixes"])
    per_category = _count("per_category", "Questions per category")
    pick = _count("pick", "Questions in all")
    seed = forms.IntegerField(required=False, initial=0, help_text=HELP["seed"])
    make_open = forms.BooleanField(label="Make choice questions open", required=False, help_text=HELP["make_open"])
    question = forms.CharField(label="New question", required=False, help_text=HELP["question"])
    default_kind = forms.ChoiceField(
        label="Kind",
        required=False,
        choices=[("", "By the answers"), ("short", "Short"), ("open", "Open")],
        help_text=HELP["default_kind"],
    )
    replace = forms.BooleanField(label="Replace what differs", required=False, help_text=HELP["replace"])


class GraphsForm(forms.Form):
    sources = FilesField(
        label="Scene graphs or causal graphs",
        help_text="With IETrans's predictions, choose their custom_data_info.json or dictionary file too.",
    )
    curated = forms.BooleanField(label="These are SHOULD-KNOWs", required=False, help_text=HELP["curated"])
    top = _count("top", "Triplets per sample")
    short_side = _count("short_side", "Resized short side", initial=SHORT_SIDE)
    long_side = _count("long_side", "Resized long side", initial=LONG_SIDE)
    replace = forms.BooleanField(label="Replace what differs", required=False, help_text=HELP["replace"])
