from typing import Any

from django.core.management import BaseCommand, CommandParser

from diavlo_site.serving import open_server
from diavlo_site.supervisor import embedded_worker


class Command(BaseCommand):
    help = "Serve the web app. On the embedded default, also keep a worker running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        server = open_server(host=host, port=port)
        self.stdout.write(f"DiaVLo is at http://{host}:{server.effective_port}/ (Ctrl-C stops it)")
        self.stdout.flush()
        with embedded_worker():
            server.run()
