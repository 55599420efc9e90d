from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from annotation.accounts.models import User
from diavlo_site.serving import open_server
from diavlo_site.supervisor import embedded_worker


class Command(BaseCommand):
    help = "Serve the web app. On the embedded default, also keep a worker running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        server = open_server(host=host, port=port)
        address = f"http://{host}:{server.effective_port}"
        self.stdout.write(f"DiaVLo is at {address}/ (Ctrl-C stops it)")
        if address != settings.PUBLIC_URL:
            self.stdout.write(f"The links that it hands out start with {settings.PUBLIC_URL} (DIAVLO_PUBLIC_URL).")
        if not User.objects.exists():
            self.stdout.write("There is no account yet. `diavlo create_user NAME --admin` makes one.")
        self.stdout.flush()
        with embedded_worker():
            server.run()
