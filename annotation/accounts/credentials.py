"""Passwords, invitations and API tokens. Only digests are stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.accounts.models import Invitation, User

INVITATION_LIFETIME = timedelta(days=7)


def create_user(*, name: str, admin: bool) -> tuple[User, str]:
    """Return the new user and their generated password; raise ValidationError for a bad or taken name."""
    user = User(username=name, role=User.Role.ADMIN if admin else User.Role.RESEARCHER)
    password = secrets.token_urlsafe(12)
    user.set_password(password)
    user.full_clean()
    user.save()
    return user, password


def invite(*, role: str, by: User) -> str:
    secret = secrets.token_urlsafe(24)
    Invitation.objects.create(
        digest=_digest(secret), role=role, created_by=by, expires_at=timezone.now() + INVITATION_LIFETIME
    )
    return secret


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(
        expires_at__gt=timezone.now(), created_by__is_active=True, created_by__role=User.Role.ADMIN
    )


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=_digest(secret)).first()


@transaction.atomic
def accept_invitation(*, invitation: Invitation, user: User) -> bool:
    """Save the new user, unless someone else has just used the invitation."""
    unused, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if unused:
        user.role = invitation.role
        user.save()
    return bool(unused)


def issue_token(user: User) -> str:
    """Return a new API token, which replaces the user's last."""
    token = secrets.token_urlsafe(32)
    user.token_digest = _digest(token)
    user.save(update_fields=["token_digest"])
    return token


def user_with_token(token: str) -> User | None:
    return User.objects.filter(token_digest=_digest(token), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
