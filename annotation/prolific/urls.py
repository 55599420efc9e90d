from django.urls import URLPattern

app_name = "prolific"
urlpatterns: list[URLPattern] = []
