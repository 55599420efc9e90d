from django.http import StreamingHttpResponse

from diagnosis.runs.exporting import results_as_text
from diagnosis.runs.models import Run

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}


def results_download(run: Run, form: str) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        results_as_text(run, form=form),
        content_type=f"{MEDIA_TYPES[form]}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="run-{run.pk}.{form}"'},
    )
