from django.urls import path

from diagnosis.reports import views

app_name = "reports"
urlpatterns = [
    path("runs/<int:run_id>/", views.run_page, name="run"),
]
