from django.urls import path

from annotation.prolific import views

app_name = "prolific"
urlpatterns = [
    path("participate/<int:study_id>/prolific/", views.arrive, name="arrive"),
    path("participate/<int:study_id>/complete/", views.complete, name="complete"),
    path("studies/<int:study_id>/prolific/", views.overview, name="overview"),
    path("studies/<int:study_id>/prolific/act/", views.act, name="act"),
    path("studies/<int:study_id>/prolific/approve.txt", views.ids_to_approve, name="ids_to_approve"),
]
