from django.urls import path

from annotation.review.views import dashboard, mendings, queue, samples

app_name = "review"
urlpatterns = [
    path("review/", queue.queue, name="queue"),
    path("review/next/", queue.next_sample, name="next"),
    path("review/samples/<int:sample_id>/", samples.sample_page, name="sample"),
    path("review/samples/<int:sample_id>/decisions/", samples.save, name="save"),
    path("review/samples/<int:sample_id>/history/", samples.history, name="history"),
    path("review/datasets/<int:dataset_id>/labels/", samples.suggest, name="suggest"),
    path("review/datasets/<int:dataset_id>/mendings/", mendings.mendings, name="mendings"),
    path("review/mendings/<int:mending_id>/undo/", mendings.undo_mending, name="undo_mending"),
    path("studies/<int:study_id>/", dashboard.dashboard, name="dashboard"),
    path("studies/participants/<int:participant_id>/", dashboard.participant, name="participant"),
    path("studies/participants/<int:participant_id>/standing/", dashboard.decide_standing, name="standing"),
    path("participate/<int:study_id>/withdraw/", dashboard.withdrawal, name="withdraw"),
]
