from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """A researcher or an admin. Participants have no account: a study knows them by a cookie."""

    class Role(models.TextChoices):
        RESEARCHER = "researcher"
        ADMIN = "admin"

    role = models.CharField(max_length=16, choices=Role, default=Role.RESEARCHER)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN


class Invitation(models.Model):
    """A link that makes one account."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=16, choices=User.Role)
    created_by = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation for a {self.role}"
