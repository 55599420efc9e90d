"""Make the README's screenshots again, of the editor and of a result.

    diavlo demo --no-serve
    python -m benchmarks.screenshots [--out docs/images] [--sample ID]

It works on a copy of the demo's DIAVLO_HOME, so it leaves no participant or user behind.
"""

import argparse
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import django
from playwright.sync_api import Page, sync_playwright

if TYPE_CHECKING:
    from diagnosis.runs.models import Result

WIDTH, EDITOR_HEIGHT = 1280, 760
DATABASE = "diavlo.sqlite3"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "docs" / "images")
    parser.add_argument("--sample", metavar="ID", help="the result to show (default: the one with most to see)")
    options = parser.parse_args()
    home = Path(os.environ.get("DIAVLO_HOME", "~/.diavlo")).expanduser()
    if os.environ.get("DATABASE_URL") or not (home / DATABASE).exists():
        parser.error(f"This needs the demo's embedded database in {home}. Run `diavlo demo --no-serve` first.")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(home / "files", Path(folder, "files"))
        with closing(sqlite3.connect(home / DATABASE)) as own, closing(sqlite3.connect(Path(folder, DATABASE))) as copy:
            own.backup(copy)
        # Playwright runs an event loop in this thread, which Django takes for async code.
        os.environ.update(
            DIAVLO_HOME=folder, DJANGO_SETTINGS_MODULE="diavlo_site.settings", DJANGO_ALLOW_ASYNC_UNSAFE="true"
        )
        django.setup()
        take_screenshots(options.out, options.sample)


def take_screenshots(out: Path, key: str | None) -> None:
    from django.core.management import call_command

    from annotation.accounts.models import User
    from diavlo_site.demo.loading import demo_study
    from diavlo_site.serving import open_server
    from tests.annotation.studies.participating import judge, start_study, wait_until_saved
    from tests.browser import PASSWORD, launch_chromium, sign_in

    call_command("migrate", verbosity=0)
    result = result_to_show(key)
    user, _ = User.objects.get_or_create(username="researcher")
    user.set_password(PASSWORD)
    user.save()
    server = open_server(host="127.0.0.1", port=0)
    Thread(target=server.run, daemon=True).start()
    out.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(
            base_url=f"http://127.0.0.1:{server.effective_port}",
            viewport={"width": WIDTH, "height": EDITOR_HEIGHT},
        )
        start_study(page, demo_study(result.sample.dataset).participant_path)
        judge(page, "keep")
        wait_until_saved(page)
        save(page, out / "editor.png", EDITOR_HEIGHT)
        sign_in(page, user)
        page.goto(result.get_absolute_url())
        save(
            page,
            out / "result.png",
            page.evaluate("document.getElementById('effects').getBoundingClientRect().bottom + 16"),
        )


def result_to_show(key: str | None) -> "Result":
    from django.db.models import Count, Q

    from diagnosis.runs.models import Result
    from diavlo_site.demo.loading import DATASET

    results = Result.objects.filter(run__dataset__name=DATASET, finished=True, **({"sample__key": key} if key else {}))
    counted = results.annotate(used=Count("effects", filter=Q(effects__used=True)), tested=Count("effects"))
    if result := counted.filter(tested__gt=0).order_by("-used", "-tested", "pk").first():
        return result
    raise SystemExit("The demo has no such result with effects. Run `diavlo demo --no-serve` first.")


def save(page: Page, path: Path, height: float) -> None:
    page.wait_for_load_state("networkidle")
    page.screenshot(path=path, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
    print(path)


if __name__ == "__main__":
    main()
