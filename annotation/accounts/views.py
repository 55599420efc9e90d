from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.accounts import credentials
from annotation.accounts.access import admin_required, signed_in_user
from annotation.accounts.forms import InvitationForm, JoinForm, MemberForm
from annotation.accounts.models import Invitation, User
from annotation.accounts.throttling import too_many

SIGN_INS_PER_WINDOW = 100
"""For one address, whatever the names. django-axes limits the guesses at one name."""


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if too_many(request, "sign-ins", SIGN_INS_PER_WINDOW):
            return render(request, settings.AXES_LOCKOUT_TEMPLATE, status=429)
        return super().post(request, *args, **kwargs)


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    token = credentials.issue_token(user) if "new_token" in request.POST else None
    form = PasswordChangeForm(user, request.POST if "old_password" in request.POST else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("accounts:account")
    return render(request, "accounts/account.html", {"form": form, "token": token})


@never_cache
@admin_required
def team(request: HttpRequest) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), None
    if form.is_valid():
        secret = credentials.invite(role=form.cleaned_data["role"], by=signed_in_user(request))
        # In the query, since the path of a failed request is logged.
        link = request.build_absolute_uri(reverse("accounts:join", query={"secret": secret}))
    context = {
        "form": form,
        "link": link,
        "members": User.objects.order_by("username"),
        "roles": User.Role.choices,
        "invitations": credentials.open_invitations().select_related("created_by"),
    }
    return render(request, "accounts/team.html", context)


@require_POST
@admin_required
def change_member(request: HttpRequest, user_id: int) -> HttpResponse:
    # Admins cannot change themselves, so one always remains.
    member = get_object_or_404(User.objects.exclude(pk=signed_in_user(request).pk), pk=user_id)
    form = MemberForm(request.POST, instance=member)
    if form.is_valid():
        form.save()
        messages.success(request, f"Saved {member.username}.")
    else:
        messages.error(request, "Choose one of the listed roles.")
    return redirect("accounts:team")


@require_POST
@admin_required
def revoke_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    Invitation.objects.filter(pk=invitation_id).delete()
    return redirect("accounts:team")


@login_not_required
@never_cache
def join(request: HttpRequest) -> HttpResponse:
    invitation = credentials.find_invitation(request.GET.get("secret", ""))
    form = JoinForm(request.POST or None)
    if invitation and form.is_valid():
        user = form.save(commit=False)
        if credentials.accept_invitation(invitation=invitation, user=user):
            login(request, user, backend="django.contrib.auth.backends.ModelBackend")
            return redirect("datasets:list")
        invitation = None
    context = {"form": form, "invitation": invitation}
    return render(request, "accounts/join.html", context, status=200 if invitation else 404)
