"""A local stand-in for Prolific, with the quirks that its documentation and its clients report."""

import json
import re
import secrets
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

TOKEN = "token-of-the-mock"
WORKSPACE = "a1" * 12
LARGEST_PAGE = 20
REQUIRED = {
    *("name", "description", "external_study_url", "prolific_id_option", "total_available_places"),
    *("estimated_completion_time", "reward", "completion_codes"),
}
COUNTRIES = ["United Kingdom", "United States", "Ireland", "Germany", "Australia", "Canada", "New Zealand"]


@cache
def signing_key(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def error(status, detail):
    return status, {"error": {"status": status, "error_code": 140000 + status, "title": "Error", "detail": detail}}


class MockProlific:
    def __init__(self):
        self.studies, self.submissions, self.calls, self.failure = {}, {}, [], None
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
                data = json.loads(self.rfile.read(length)) if length else dict(parse_qsl(url.query))
                status, reply = mock.answer(f"{self.command} {url.path}", data, self.headers.get("Authorization"))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def add_study(self, **fields):
        study = {"id": secrets.token_hex(12), "status": "UNPUBLISHED", **fields}
        return self.studies.setdefault(study["id"], study)

    def start(self, study_id, status="ACTIVE"):
        """Someone takes a place. Return their link's parameters."""
        link = {"PROLIFIC_PID": secrets.token_hex(12), "STUDY_ID": study_id, "SESSION_ID": secrets.token_hex(12)}
        row = {"id": link["SESSION_ID"], "participant": link["PROLIFIC_PID"], "study_id": study_id, "status": status}
        self.submissions[row["id"]] = row
        return link

    def set_status(self, link, status):
        self.submissions[link["SESSION_ID"]]["status"] = status

    def sign(self, link, *, audience, key="prolific", age=0, workspace=WORKSPACE, issuer="https://www.prolific.com"):
        issued = int(time.time()) - age
        claims = {"iss": issuer, "iat": issued, "exp": issued + 120, "aud": audience, "sub": link["SESSION_ID"]}
        claims["prolific"] = {**link, "workspace_id": workspace}
        private = jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(signing_key(key), as_dict=True))
        return link | {"prolific_token": jwt.encode(claims, private, "RS256", {"kid": "one"})}

    def answer(self, call, data, authorization):
        self.calls.append(call)
        if self.failure:
            return self.failure
        if call == "GET /.well-known/study/jwks.json":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key("prolific").public_key(), as_dict=True)
            return 200, {"keys": [key | {"kid": "one", "use": "sig", "alg": "RS256"}]}
        if authorization != f"Token {TOKEN}":
            return error(401, "Invalid token.")
        if call == "GET /api/v1/filters/":
            choices = {str(number): name for number, name in enumerate(COUNTRIES)}
            return 200, {"results": [{"filter_id": "current-country-of-residence", "choices": choices}]}
        if call == "POST /api/v1/studies/":
            if (missing := REQUIRED - data.keys()) or not isinstance(data["reward"], int):
                return error(400, {name: ["This field is required."] for name in missing})
            return 201, self.add_study(**data)
        if call == "GET /api/v1/submissions/":
            return self._page(data)
        if call == "POST /api/v1/submissions/bulk-approve/":
            return self._approve([self.submissions[each] for each in data["submission_ids"]])
        if match := re.fullmatch(r"GET /api/v1/(studies|submissions)/(\w+)/", call):
            found = getattr(self, match[1]).get(match[2])
            return (200, found) if found else error(404, "Not found.")
        return error(404, "Not found.")

    def _page(self, query):
        rows = [
            {
                "participant_id": row["participant"],
                **{key: row.get(key) for key in ("id", "status", "return_requested")},
            }
            for row in self.submissions.values()
            if row["study_id"] == query["study"]
        ]
        size, page = min(int(query.get("page_size", 20)), LARGEST_PAGE), int(query.get("page", 1))
        if page > 1 and (page - 1) * size >= len(rows):
            return error(404, "Invalid page.")
        following = f"{self.url}/api/v1/submissions/?page={page + 1}" if page * size < len(rows) else None
        return 200, {"results": rows[(page - 1) * size : page * size], "_links": {"next": {"href": following}}}

    def _approve(self, rows):
        if any(row["status"] not in ("AWAITING REVIEW", "APPROVED") for row in rows):
            return error(400, "A submission is not awaiting review.")
        for row in rows:
            row["status"] = "APPROVED"
        return 200, "The request to bulk approve has been made successfully."
