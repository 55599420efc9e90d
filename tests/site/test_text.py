"""Labels, questions, file names and replies stay text in every page, chart, report and spreadsheet."""

import csv
import html
import re
from collections import Counter
from html.parser import HTMLParser
from io import StringIO
from urllib.parse import urljoin

import pytest

from benchmarks.scale.addresses import Site
from benchmarks.scale.datasets import synthetic_dataset
from benchmarks.scale.pages import fetch

MARK = "=\"' x-mark </script><x-mark>"


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names, self.inline = set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.names |= {tag, *attributes}
        is_code = tag == "script" and "src" not in attributes and attributes.get("type") != "application/json"
        self.inline += [tag] * (is_code or tag == "style")
        self.inline += [name for name in attributes if name == "style" or name.startswith("on")]


def everything(site):
    paths = [address.path for address in site.addresses()]
    downloads = set()
    for path in paths:
        response, content, *_ = fetch(site, path)
        text = content.decode(errors="replace")
        for link in re.findall(r'href="([^"]*download=([^"&]+\.(?:svg|csv)))', text):
            if (link[1], path.count("/")) not in downloads:
                downloads.add((link[1], path.count("/")))
                paths.append(urljoin(path, html.unescape(link[0])))
        yield path, response, text


@pytest.mark.django_db
def test_text_is_never_markup_or_a_formula_and_every_page_has_the_strict_policy():
    faults, seen = [], Counter()
    for path, response, text in everything(Site(synthetic_dataset(12, triplets=3, mark=MARK))):
        kind = response["Content-Type"].partition(";")[0]
        seen[kind] += "x-mark" in text
        if kind == "text/csv":
            faults += [(path, cell) for row in csv.reader(StringIO(text)) for cell in row if cell.startswith("=")]
        elif kind in ("text/html", "image/svg+xml"):
            markup = Markup(text)
            faults += [(path, "markup")] * ("x-mark" in markup.names)
            if not response.has_header("Content-Disposition"):
                faults += [(path, f"inline {name}") for name in markup.inline]
        policy = response["Content-Security-Policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy and "script-src" not in policy
        assert response["X-Content-Type-Options"] == "nosniff"

    assert faults == []
    assert seen["text/html"] > 40 and seen["image/svg+xml"] > 3 and seen["text/csv"] > 10, seen
