import re
from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.datasets.models import Label
from annotation.graphs.triplets import MAX_LABEL_LENGTH
from annotation.studies.checks import Question
from annotation.studies.designing import CHANGEABLE_SETTINGS, FIXED_SETTINGS
from annotation.studies.models import Report, Study


class StudySettingsForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = CHANGEABLE_SETTINGS
        widgets = {"consent_text": forms.Textarea({"rows": 9})}
        labels = {"reward": "Reward a person", "estimated_minutes": "Estimated minutes"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in Study.CODE_FIELDS:
            self.fields[name].show_hidden_initial = False

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("prolific_only") and self.cleaned_data.get("contact") == "":
            self.add_error("contact", "Paid participants need an address to write to.")
        return self.cleaned_data


class NewStudyForm(StudySettingsForm):
    gold_samples = forms.CharField(
        required=False,
        max_length=5000,
        help_text="Ids of samples whose SHOULD-KNOWs you trust, with commas between them. "
        "Each person gets one of them as an extra sample, and is scored on it.",
    )

    class Meta(StudySettingsForm.Meta):
        fields = FIXED_SETTINGS + CHANGEABLE_SETTINGS  # type: ignore[assignment]
        help_texts = {
            "people_per_sample": "Two or more show how far people agree, and only disputed triplets need review."
        }

    def clean_gold_samples(self) -> list[str]:
        return [key for key in re.split(r"\s*,\s*", self.cleaned_data["gold_samples"]) if key]


class QuestionsForm(forms.Form):
    def __init__(self, questions: Sequence[Question], data: Any = None) -> None:
        super().__init__(data)
        self.questions = questions
        for question in questions:
            choices = [(option, option) for option in question.options]
            self.fields[question.name] = forms.ChoiceField(
                label=question.text, choices=choices, widget=forms.RadioSelect
            )

    @property
    def passed(self) -> bool:
        return all(self.cleaned_data[question.name] == question.answer for question in self.questions)


class ReportForm(forms.Form):
    reason = forms.ChoiceField(label="What is the matter?", choices=Report.Reason, widget=forms.RadioSelect)
    details = forms.CharField(
        label="Details (optional)", required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )


class FeedbackForm(forms.Form):
    feedback = forms.CharField(
        label="Anything that you would like to tell us? (optional)",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3}),
    )


class SuggestionForm(forms.Form):
    kind = forms.ChoiceField(choices=Label.Kind)
    q = forms.CharField(required=False, max_length=MAX_LABEL_LENGTH)
