from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from annotation.accounts.credentials import invite, issue_token
from annotation.accounts.models import Invitation, User
from tests.browser import PASSWORD, serious_violations, sign_in

NEW_ACCOUNT = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


def test_the_printed_password_signs_in(db, client):
    out = StringIO()
    call_command("create_user", "lead", "--admin", stdout=out)

    response = client.post("/sign-in/", {"username": "lead", "password": out.getvalue().split()[-1]})

    assert response.url == "/datasets/"
    assert User.objects.get().is_admin


def test_a_taken_name_is_refused(researcher):
    with pytest.raises(CommandError, match="already exists"):
        call_command("create_user", "researcher")


def test_guessing_passwords_is_throttled(researcher, client):
    for _ in range(10):
        client.post("/sign-in/", {"username": "researcher", "password": "guess"})

    assert client.post("/sign-in/", {"username": "researcher", "password": PASSWORD}).status_code == 429


def test_an_invitation_makes_one_account_with_its_role(as_admin):
    link = as_admin.post("/team/", {"role": "researcher"}).context["link"]

    assert Client().post(link, {**NEW_ACCOUNT, "role": "admin"}).status_code == 302
    assert Client().post(link, {**NEW_ACCOUNT, "username": "second"}).status_code == 404
    assert dict(User.objects.values_list("username", "role")) == {"admin": "admin", "newcomer": "researcher"}


def test_an_expired_invitation_makes_no_account(admin, client):
    secret = invite(role="researcher", by=admin)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))

    assert client.post(f"/team/join/?secret={secret}", NEW_ACCOUNT).status_code == 404
    assert User.objects.count() == 1


def test_a_researcher_cannot_invite(as_researcher):
    assert as_researcher.post("/team/", {"role": "admin"}).status_code == 403
    assert not Invitation.objects.exists()


def test_a_token_works_until_it_is_replaced_or_its_user_is_shut_out(researcher, as_admin, client):
    def status(token):
        return client.get("/api/schema/", headers={"Authorization": f"Token {token}"}).status_code

    old, new = issue_token(researcher), issue_token(researcher)
    assert (status(old), status(new)) == (401, 200)

    as_admin.post(f"/team/{researcher.pk}/", {"role": "researcher"})
    assert status(new) == 401


def test_an_admin_invites_a_researcher_in_the_browser(new_page, admin):
    page = new_page()
    sign_in(page, admin)
    page.get_by_role("link", name="Team").click()
    page.get_by_role("button", name="Make a link").click()
    link = page.locator("#invitation-link").inner_text()
    assert serious_violations(page) == []

    guest = new_page()
    guest.goto(link)
    guest.get_by_label("Username").fill("newcomer")
    guest.get_by_label("Password", exact=True).fill(PASSWORD)
    guest.get_by_label("Password confirmation").fill(PASSWORD)
    guest.get_by_role("button", name="Create my account").click()

    guest.wait_for_url("**/datasets/")
    assert User.objects.get(username="newcomer").role == "researcher"
