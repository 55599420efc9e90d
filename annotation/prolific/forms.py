from decimal import Decimal
from typing import Any

from django import forms

from annotation.prolific.arriving import ID

DEFAULT_DESCRIPTION = """\
You will look at a few photos, each with a question. You judge short statements about each photo, such as \
“mug on table”, and add missing ones by drawing boxes. A short practice comes first. No special knowledge is needed."""
RATING_DESCRIPTION = """\
You will look at a few photos, each with a question, its answer and a small diagram that explains the answer. You say \
how far you agree with statements about the diagram. A short practice comes first. No special knowledge is needed."""
ENGLISH_SPEAKING = "United Kingdom\nUnited States\nIreland\nCanada\nAustralia\nNew Zealand"
MAX_EXPORT_BYTES = 20 * 1024**2


def _id_field(label: str, **options: Any) -> forms.RegexField:
    messages = {"invalid": "An id has only letters and digits."}
    return forms.RegexField(rf"\A{ID.pattern}\Z", strip=True, label=label, error_messages=messages, **options)


class SigningForm(forms.Form):
    signed = forms.BooleanField(
        label="Prolific signs this study's links", required=False, help_text="Only some workspaces have this."
    )
    workspace_id = _id_field("Workspace id", required=False, help_text="Needed for signed links.")

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("signed") and self.cleaned_data.get("workspace_id") == "":
            self.add_error("workspace_id", "A signed link is checked against the workspace's id.")
        return self.cleaned_data


class ConnectForm(SigningForm):
    prolific_id = _id_field("The study's id on Prolific")
    field_order = ["prolific_id"]


class DraftForm(SigningForm):
    title = forms.CharField(max_length=120, initial="What matters in a photo?")
    description = forms.CharField(max_length=5000, widget=forms.Textarea({"rows": 4}))
    places = forms.IntegerField(min_value=1, max_value=100_000, help_text="You can raise this later, but not lower it.")
    devices = forms.MultipleChoiceField(
        choices=[("desktop", "Desktop"), ("tablet", "Tablet"), ("mobile", "Phone")],
        initial=["desktop", "tablet"],
        widget=forms.CheckboxSelectMultiple,
    )
    countries = forms.CharField(
        required=False,
        max_length=5000,
        initial=ENGLISH_SPEAKING,
        widget=forms.Textarea({"rows": 6}),
        help_text="One a line, as Prolific spells them. Leave it empty for any.",
    )
    approval_rate = forms.IntegerField(label="Lowest approval rate (%)", min_value=0, max_value=100, initial=95)
    project_id = _id_field("Project id", required=False, help_text="Otherwise the account's first project.")
    field_order = ["title", "description", "places", "devices", "countries", "approval_rate", "project_id"]

    def clean_countries(self) -> list[str]:
        return [name.strip() for name in self.cleaned_data["countries"].splitlines() if name.strip()]


class ExportForm(forms.Form):
    file = forms.FileField(
        label="Prolific's demographic export", help_text="A CSV file. Only its ids and statuses are read."
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > MAX_EXPORT_BYTES:
            raise forms.ValidationError("The file is over 20 MB.")
        return self.cleaned_data["file"]


class BonusForm(forms.Form):
    each = forms.DecimalField(label="For each person", min_value=0, max_value=100, decimal_places=2)
    per_added = forms.DecimalField(
        label="For each added triplet", min_value=0, max_value=10, decimal_places=2, initial=Decimal("0.00")
    )
