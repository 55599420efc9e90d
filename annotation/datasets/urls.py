from django.urls import path

from annotation.datasets import views

app_name = "datasets"
urlpatterns = [
    path("datasets/", views.dataset_list, name="list"),
    path("datasets/<int:dataset_id>/", views.dataset_detail, name="detail"),
    path("images/<slug:digest>", views.image, name="image"),
    path("thumbnails/<slug:digest>.jpg", views.image, {"thumbnail": True}, name="thumbnail"),
]
