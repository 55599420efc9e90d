from django.urls import URLPattern

app_name = "graphs"
urlpatterns: list[URLPattern] = []
