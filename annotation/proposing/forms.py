from django import forms

from annotation.jobs.profiles import PROFILES


class ProposeForm(forms.Form):
    profile = forms.ChoiceField(
        choices=[(name, f"{name}: {profile.detector}") for name, profile in PROFILES.items()],
        help_text="The models that find things. Compact suits a CPU; paper needs a GPU.",
    )
    replace = forms.BooleanField(
        required=False,
        label="Also replace existing candidates",
        help_text="Studies that exist keep the candidates that they began with, and every judgement stays.",
    )
