from django import forms

from annotation.datasets.models import Dataset
from diagnosis.reasoning.options import MAX_EXAMPLES, SCORED, EvaluationOptions
from diagnosis.runs.forms import LaunchForm


class ModelForm(forms.Form):
    dataset = forms.ModelChoiceField(Dataset.objects.all())
    model = forms.CharField(
        max_length=300,
        widget=forms.TextInput({"list": "presets"}),
        help_text="A Hugging Face id, a folder on the worker, or a name that the endpoint serves.",
    )
    endpoint, limit, image_size, profile, precision, remote_code = (
        LaunchForm.base_fields[name]
        for name in ("endpoint", "limit", "image_size", "profile", "precision", "remote_code")
    )
    new = forms.BooleanField(label="Start anew", required=False, help_text="Even if one like this is unfinished.")


class BuildForm(ModelForm):
    keep_all = forms.BooleanField(
        label="Keep every question", required=False, help_text="Even those that seem to need no reasoning."
    )


class EvaluationForm(ModelForm):
    split = forms.ChoiceField(label="Score", choices=list(SCORED.items()))
    examples = forms.IntegerField(
        label="In-context examples", initial=EvaluationOptions.examples, min_value=1, max_value=MAX_EXAMPLES
    )
    seed = forms.IntegerField(initial=0, required=False, help_text="For the split, the examples and the control.")
