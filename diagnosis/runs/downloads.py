from collections.abc import Iterable

from django.http import StreamingHttpResponse

from diagnosis.runs.exporting import results_as_text
from diagnosis.runs.models import Run

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}


def results_download(run: Run, form: str) -> StreamingHttpResponse:
    return lines_download(results_as_text(run, form=form), f"run-{run.pk}", form)


def lines_download(lines: Iterable[str], name: str, form: str) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        lines,
        content_type=f"{MEDIA_TYPES[form]}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}.{form}"'},
    )
