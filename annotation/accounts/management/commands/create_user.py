from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.accounts.credentials import create_user, issue_token


class Command(BaseCommand):
    help = "Make a researcher's or an admin's account, and print its generated password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="may also import, set up studies and launch runs")
        parser.add_argument("--token", action="store_true", help="also print an API token")

    def handle(self, *, name: str, admin: bool, token: bool, **options: Any) -> None:
        try:
            user, password = create_user(name=name, admin=admin)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        self.stdout.write(f"Created the {user.role} {user.username}.\nPassword: {password}")
        if token:
            self.stdout.write(f"API token: {issue_token(user)}")
