from django.urls import path

from annotation.proposing import views

app_name = "proposing"
urlpatterns = [
    path("datasets/<int:dataset_id>/propose/", views.propose, name="propose"),
    path("proposals/<int:proposing_id>/cancel/", views.cancel, name="cancel"),
]
