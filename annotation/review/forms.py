from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator

from annotation.graphs.triplets import MAX_LABEL_LENGTH, clean_label
from annotation.review.models import Review


class LabelField(forms.CharField):
    default_validators = [MaxLengthValidator(MAX_LABEL_LENGTH)]

    def to_python(self, value: Any) -> str:
        return clean_label(super().to_python(value) or "")


class MendingForm(forms.Form):
    old = LabelField(label="Misspelt label")
    new = LabelField(label="Right spelling")


class QueueForm(forms.Form):
    """A bad value counts as none."""

    dataset = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    after = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    status = forms.ChoiceField(required=False, choices=Review.Status)

    def value(self, name: str) -> Any:
        self.is_valid()
        return self.cleaned_data.get(name)
