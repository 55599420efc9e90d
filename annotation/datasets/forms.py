from django import forms

from annotation.datasets.models import Dataset


class DatasetForm(forms.ModelForm):
    class Meta:
        model = Dataset
        fields = ["name", "description"]
        widgets = {"description": forms.Textarea({"rows": 3})}
        help_texts = {"name": "Commands and scripts find the dataset by this name."}
