from django.urls import path

from diagnosis.runs import views

app_name = "runs"
urlpatterns = [
    path("runs/", views.run_list, name="list"),
    path("runs/new/", views.launch, name="launch"),
    *(
        path(f"runs/<int:run_id>/{action}/", views.steer, {"action": action}, name=action)
        for action in ("cancel", "resume", "refresh", "delete")
    ),
    path("runs/<int:run_id>/relabel/", views.relabel, name="relabel"),
    path("runs/<int:run_id>/results.jsonl", views.results_file, {"form": "jsonl"}, name="results_jsonl"),
    path("runs/<int:run_id>/results.csv", views.results_file, {"form": "csv"}, name="results_csv"),
    path("runs/<int:run_id>/summary.json", views.summary_file, name="summary"),
    path("prompts/", views.prompt_set, name="prompt_sets"),
    path("prompts/<slug:name>/", views.prompt_set, name="prompt_set"),
]
