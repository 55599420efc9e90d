from django.urls import path

from annotation.transfer import views

app_name = "transfer"
urlpatterns = [
    path("imports/new/", views.upload_samples, name="samples"),
    path("imports/<int:upload_id>/", views.upload_detail, name="upload"),
    path("imports/<int:upload_id>/decide/", views.decide, name="decide"),
    path("imports/<int:upload_id>/thumbnails/<slug:digest>.jpg", views.preview_thumbnail, name="thumbnail"),
    path("datasets/<int:dataset_id>/graphs/import/", views.upload_graphs, name="graphs"),
    path("datasets/<int:dataset_id>/exports/<str:name>", views.export, name="export"),
]
