from django.urls import include, path

from annotation.studies.views import participants, tasks, team

participating = [
    path("", participants.participate, name="participate"),
    path("consent/", participants.consent, name="consent"),
    path("check/", participants.check, name="check"),
    path("attention/", participants.attention, name="attention"),
    path("stop-waiting/", participants.stop_waiting, name="stop_waiting"),
    path("finish/", participants.finish, name="finish"),
    path("private/", participants.private, name="private"),
    path("labels/", tasks.suggest, name="suggest"),
    path("tasks/<int:assignment_id>/", tasks.save, name="save"),
    path("tasks/<int:assignment_id>/photo/", tasks.photo, name="photo"),
    path("tasks/<int:assignment_id>/report/", tasks.report, name="report"),
]

app_name = "studies"
urlpatterns = [
    path("participate/<int:study_id>/", include(participating)),
    path("studies/", team.study_list, name="list"),
    path("studies/new/<int:dataset_id>/", team.new_study, name="new"),
    path("studies/screening/<int:dataset_id>/", team.screening, name="screening"),
    path("studies/reports/<int:report_id>/", team.answer_report, name="answer_report"),
    path("studies/<int:study_id>/settings/", team.settings, name="settings"),
    path("studies/<int:study_id>/open/", team.open_or_close, name="open_or_close"),
    path("studies/<int:study_id>/preview/", team.preview, name="preview"),
]
