from django.urls import path

from diagnosis.reports.views import runs, samples

app_name = "reports"
urlpatterns = [
    path("runs/<int:run_id>/", runs.run_page, name="run"),
    path("runs/<int:run_id>/samples/<int:result_id>/", samples.sample_page, name="sample"),
]
