from django.urls import path

from diagnosis.reports.views import across, runs, samples, thresholds

app_name = "reports"
urlpatterns = [
    path("runs/<int:run_id>/", runs.run_page, name="run"),
    path("runs/<int:run_id>/method/", runs.method_page, name="method"),
    path("runs/<int:run_id>/report.html", runs.report_file, name="report"),
    path("runs/<int:run_id>/samples/", samples.sample_list, name="samples"),
    path("runs/<int:run_id>/samples/<int:result_id>/", samples.sample_page, name="sample"),
    path("runs/<int:run_id>/thresholds/", thresholds.thresholds_page, name="thresholds"),
    path("runs/<int:run_id>/thresholds/judge/", thresholds.judge_page, name="judge"),
    path("runs/overview/", across.overview_page, name="overview"),
    path("runs/compare/", across.choose_page, name="compare"),
    path("runs/compare/<int:first>/<int:second>/", across.comparison_page, name="comparison"),
    path("runs/compare/<int:first>/<int:second>/relabel/", across.relabel_alike, name="relabel_alike"),
    path(
        "runs/compare/<int:first>/<int:second>/samples/<int:sample_id>/", across.side_by_side_page, name="side_by_side"
    ),
]
