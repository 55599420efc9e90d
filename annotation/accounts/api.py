"""What all API views share: tokens, roles and paging."""

from typing import TYPE_CHECKING

from rest_framework import authentication, exceptions, pagination, permissions
from rest_framework.request import Request

from annotation.accounts.credentials import user_with_token
from annotation.accounts.models import User

if TYPE_CHECKING:
    from rest_framework.views import APIView


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_with_token(key)
        if user is None:
            raise exceptions.AuthenticationFailed("This token is unknown or has been replaced.")
        return user, None


class ResearchersReadAdminsWrite(permissions.BasePermission):
    message = "Only an admin can do this."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        return isinstance(request.user, User) and (request.user.is_admin or request.method in permissions.SAFE_METHODS)


class Pagination(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
