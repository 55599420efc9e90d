"""Reading the report pages, as text or in a browser."""

import csv
import io
import re

from scipy.stats import binomtest


def listed(client, run, query=""):
    """The ids of the samples that a list shows."""
    return keys_in(client.get(f"/runs/{run.pk}/samples/?{query}").text)


def keys_in(html):
    return re.findall(r'</a><div class="speaker">(.*?)</div>', html)


def saved(client, address, name):
    """An exhibit's CSV, without its header."""
    response = client.get(f"{address}{'&' if '?' in address else '?'}download={name}.csv")
    assert response.status_code == 200
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))[1:]


def table(page, name):
    rows = page.locator(f"#{name} tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))")


def wilson(count, total):
    interval = binomtest(count, total).proportion_ci(method="wilson")
    return [f"{share + 1e-9:.0%}" for share in (count / total, interval.low, interval.high)]
