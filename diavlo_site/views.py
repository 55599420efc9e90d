import sys

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from annotation.jobs.outages import outage_behind


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the error. The page is made without the database."""
    outage = outage_behind(sys.exception())
    page = render_to_string("500.html", {"outage": outage})
    return HttpResponse(page, status=503, headers={"Retry-After": "5"}) if outage else HttpResponse(page, status=500)
