"""Refusing, for all views at once, what none of them could read or look up."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, RawPostDataException
from django.utils.deprecation import MiddlewareMixin

LONGEST_ID = 18


class ImpossibleValues(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Any, args: Any, kwargs: Mapping[str, Any]
    ) -> HttpResponse | None:
        if any(
            (name == "pk" or isinstance(each, int)) and len(str(each)) > LONGEST_ID for name, each in kwargs.items()
        ):
            raise Http404
        # The API's own parsers read its bodies.
        forms = [request.GET] if request.path.startswith("/api/") else [request.GET, request.POST]
        if any("\0" in text for text in chain([request.path], *(each for form in forms for _, each in form.lists()))):
            return JsonResponse({"detail": "Null characters are not allowed."}, status=400)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, RawPostDataException):
            return JsonResponse({"detail": "This address takes JSON, not a form."}, status=400)
        return None
