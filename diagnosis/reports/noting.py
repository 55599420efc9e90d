"""Researchers' tags and notes on a run's samples."""

from django import forms
from django.db.models import Count

from annotation.accounts.models import User
from annotation.graphs.triplets import clean_label
from diagnosis.reports.models import MAX_NOTE_LENGTH, MAX_TAG_LENGTH, Note, Tag
from diagnosis.runs.models import Result, Run

MOST_SUGGESTIONS = 200


class NotingForm(forms.Form):
    tags = forms.CharField(required=False, max_length=10 * MAX_TAG_LENGTH)
    note = forms.CharField(required=False)
    untag = forms.CharField(required=False)
    unnote = forms.IntegerField(required=False)

    def clean_tags(self) -> list[str]:
        names = list(filter(None, map(clean_label, self.cleaned_data["tags"].split(","))))
        if any(len(name) > MAX_TAG_LENGTH for name in names):
            raise forms.ValidationError(f"A tag has at most {MAX_TAG_LENGTH} characters.")
        return names

    def clean_note(self) -> str:
        # Browsers count a line break as one character, and send two.
        if len(note := self.cleaned_data["note"].replace("\r\n", "\n")) > MAX_NOTE_LENGTH:
            raise forms.ValidationError(f"A note has at most {MAX_NOTE_LENGTH:,} characters.")
        return str(note)

    def save(self, result: Result, author: User) -> None:
        """Anyone may remove a tag; a note only its author or an admin."""
        chosen = self.cleaned_data
        Tag.objects.bulk_create([Tag(result=result, name=name) for name in chosen["tags"]], ignore_conflicts=True)
        result.tags.filter(name=chosen["untag"]).delete()
        if chosen["note"]:
            Note.objects.create(result=result, author=author, text=chosen["note"])
        if chosen["unnote"]:
            result.notes.filter(pk=chosen["unnote"], **({} if author.is_admin else {"author": author})).delete()


def tags_of(run: Run) -> list[str]:
    """Commonest first."""
    tags = Tag.objects.filter(result__run=run).values_list("name").annotate(uses=Count("id")).order_by("-uses", "name")
    return [name for name, _ in tags[:MOST_SUGGESTIONS]]
