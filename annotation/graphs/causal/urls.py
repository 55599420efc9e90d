from django.urls import path

from annotation.graphs.causal import views

app_name = "causal"
urlpatterns = [
    path("datasets/<int:dataset_id>/causal-graphs/", views.graph_list, name="list"),
    path("datasets/<int:dataset_id>/causal-graphs/statistics/", views.statistics, name="statistics"),
    path("samples/<int:sample_id>/causal-graph/", views.graph_detail, name="graph"),
]
