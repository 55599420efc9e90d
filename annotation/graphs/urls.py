from django.urls import path

from annotation.datasets.urls import urlpatterns as image_patterns
from annotation.graphs import views

app_name = "datasets"
urlpatterns = [
    path("datasets/", views.dataset_list, name="list"),
    path("datasets/<int:dataset_id>/", views.dataset_detail, name="detail"),
    path("datasets/<int:dataset_id>/versions/", views.version_list, name="versions"),
    path("datasets/<int:dataset_id>/settings/", views.dataset_settings, name="settings"),
    path("datasets/<int:dataset_id>/delete/", views.dataset_delete, name="delete"),
    path("samples/<int:sample_id>/", views.sample_detail, name="sample"),
    *image_patterns,
]
