from django.urls import path

from annotation.review.views import dashboard, graphs, mendings, queue, samples

app_name = "review"
urlpatterns = [
    path("review/", queue.queue, name="queue"),
    path("review/next/", queue.next_sample, name="next"),
    path("review/samples/<int:sample_id>/", samples.sample_page, name="sample"),
    path("review/samples/<int:sample_id>/decisions/", samples.save, name="save"),
    path("review/samples/<int:sample_id>/history/", samples.history, name="history"),
    path("review/samples/<int:sample_id>/causal-graph/", graphs.graph_page, name="graph"),
    path("review/samples/<int:sample_id>/causal-graph/parts/", graphs.save, name="save_graph"),
    path("review/samples/<int:sample_id>/causal-graph/change/", graphs.change_graph, name="change_graph"),
    path("review/datasets/<int:dataset_id>/causal-graphs/next/", graphs.next_graph, name="next_graph"),
    path("review/datasets/<int:dataset_id>/causal-graphs/change/", graphs.change_graphs, name="change_graphs"),
    path("review/datasets/<int:dataset_id>/labels/", samples.suggest, name="suggest"),
    path("review/datasets/<int:dataset_id>/mendings/", mendings.mendings, name="mendings"),
    path("review/mendings/<int:mending_id>/undo/", mendings.undo_mending, name="undo_mending"),
    path("studies/<int:study_id>/", dashboard.dashboard, name="dashboard"),
    path("studies/participants/<int:participant_id>/", dashboard.participant, name="participant"),
    path("studies/participants/<int:participant_id>/standing/", dashboard.decide_standing, name="standing"),
    path("participate/<int:study_id>/withdraw/", dashboard.withdrawal, name="withdraw"),
]
