from django.contrib.auth.views import LogoutView
from django.urls import path

from annotation.accounts import views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("account/", views.account, name="account"),
    path("team/", views.team, name="team"),
    path("team/<int:user_id>/", views.change_member, name="change_member"),
    path("team/invitations/<int:invitation_id>/revoke/", views.revoke_invitation, name="revoke_invitation"),
    path("team/join/", views.join, name="join"),
]
