from django.urls import URLPattern, path

from diagnosis.reasoning.procedures import BUILD, EVALUATION, Procedure
from diagnosis.reasoning.views import builds, evaluations, steering


def _shared(procedure: Procedure) -> list[URLPattern]:
    noun, given = procedure.model.noun, {"procedure": procedure}
    one = f"reasoning/{noun}s/<int:pk>"
    return [
        path(f"reasoning/{noun}s/new/", steering.launch, given, name=f"new_{noun}"),
        path(f"{one}/steer/", steering.steer, given, name=f"steer_{noun}"),
        path(f"{one}/files/<str:name>", steering.result_file, given, name=f"{noun}_file"),
    ]


app_name = "reasoning"
urlpatterns = [
    path("reasoning/", steering.work_list, name="list"),
    *_shared(BUILD),
    *_shared(EVALUATION),
    path("reasoning/builds/<int:pk>/", builds.build_page, name="build"),
    path("reasoning/builds/<int:pk>/samples/<int:sample_id>/", builds.draft_page, name="draft"),
    path("reasoning/evaluations/<int:pk>/", evaluations.evaluation_page, name="evaluation"),
    path("reasoning/evaluations/<int:pk>/samples/<int:sample_id>/", evaluations.case_page, name="case"),
]
