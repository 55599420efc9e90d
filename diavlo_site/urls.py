from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from diavlo_site import views

api: list[URLPattern | URLResolver] = [
    path("", include("annotation.datasets.api")),
    path("", include("annotation.graphs.api")),
    path("", include("annotation.graphs.causal.api")),
    path("", include("annotation.transfer.api")),
    path("", include("annotation.proposing.api")),
    path("", include("annotation.studies.api")),
    path("", include("diagnosis.runs.api")),
    path("", include("diagnosis.reasoning.api")),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path(
        "docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name="api_docs.html"), name="docs"
    ),
]

handler500 = views.server_error
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="datasets:list"), name="home"),
    path("health/", views.health, name="health"),
    path("api/", include((api, "api"))),
    path("", include("annotation.accounts.urls")),
    path("", include("annotation.jobs.urls")),
    path("", include("annotation.graphs.urls")),
    path("", include("annotation.graphs.causal.urls")),
    path("", include("annotation.transfer.urls")),
    path("", include("annotation.proposing.urls")),
    path("", include("annotation.studies.urls")),
    path("", include("annotation.review.urls")),
    path("", include("annotation.prolific.urls")),
    path("", include("diagnosis.runs.urls")),
    path("", include("diagnosis.reports.urls")),
    path("", include("diagnosis.reasoning.urls")),
]
