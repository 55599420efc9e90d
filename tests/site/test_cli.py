import re

from django.core.management import get_commands, load_command_class

from diavlo_site.cli import OUR_PACKAGES, our_commands
from tests.processes import ROOT


def test_the_overview_lists_every_command_with_its_help():
    ours = {name: app for name, app in get_commands().items() if app.startswith(OUR_PACKAGES)}

    assert our_commands() == {name: load_command_class(app, name).help for name, app in ours.items()}


def test_the_manual_names_only_commands_and_pages_that_exist():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"(?:^|`)diavlo ([a-z_]+)", text, re.M)) <= get_commands().keys(), page
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)
