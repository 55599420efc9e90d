"""A dataset's pages show its triplets, so the `datasets` namespace, with these in it, is in annotation.graphs.urls."""

from django.urls import path

from annotation.datasets import views

urlpatterns = [
    path("images/<slug:digest>", views.image, name="image"),
    path("thumbnails/<slug:digest>.jpg", views.image, {"thumbnail": True}, name="thumbnail"),
]
