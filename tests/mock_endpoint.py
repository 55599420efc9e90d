"""An OpenAI-compatible server on the loopback address, with a planted model behind it."""

import base64
import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import PIL.Image

from diagnosis.inference.pictures import picture_of
from diagnosis.inference.protocols import Request
from tests.planted import PlantedModel


class MockEndpoint(ThreadingHTTPServer):
    """`interfere(body)` may return a status and a body to send instead of the reply, or an iterator of its pieces."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, model=None, *, logprobs=True, schemas=True, interfere=lambda body: None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model, self.logprobs, self.schemas, self.interfere = model or PlantedModel(), logprobs, schemas, interfere
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies, self.keys = [], set()

    def complete(self, body):
        turns, pixels = turns_of(body), pixels_of(body)
        if self.schemas and (wanted := body.get("response_format")):
            properties = wanted["json_schema"]["schema"]["properties"]
            return _completion(json.dumps({name: each["enum"][0] for name, each in properties.items()}))
        if pixels is None or pixels.size == (64, 64):
            reply = self.model.reply_to(Request((*turns, "", ""))) if len(turns) > 1 else None
            return _completion(
                reply.text if reply else "Grey", self.logprobs and body.get("logprobs") and [_step("Grey", 0.0)]
            )
        scored = self.logprobs and bool(body.get("logprobs"))
        reply = self.model.reply_to(Request(turns, picture_of(lambda: pixels, size=None), probabilities=scored))
        return _completion(reply.text, [_step(token.text, token.logprob) for token in reply.tokens])


def turns_of(body):
    contents = [message["content"] for message in body["messages"]]
    return tuple(each if isinstance(each, str) else each[-1]["text"] for each in contents)


def pixels_of(body):
    first = body["messages"][0]["content"]
    if isinstance(first, str):
        return None
    url = first[0]["image_url"]["url"].removeprefix("data:image/png;base64,")
    return PIL.Image.open(io.BytesIO(base64.b64decode(url, validate=True)), formats=["PNG"]).convert("RGB")


def _step(token, logprob):
    listed = [{"token": token, "logprob": logprob}]
    if rival := {"Yes": "No", "No": "Yes"}.get(token):
        listed.append({"token": rival, "logprob": math.log(1 - math.exp(logprob))})
    return {**listed[0], "top_logprobs": listed}


def _completion(text, steps=None):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {"choices": [{**choice, "logprobs": {"content": steps} if steps else None}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.keys.add(self.headers["Authorization"])
        if self.path != "/v1/chat/completions":
            status, answer = 404, {"error": {"message": "No such route."}}
        else:
            status, answer = self.server.interfere(body) or (200, self.server.complete(body))
        pieces = answer if isinstance(answer, Iterator) else [answer if isinstance(answer, str) else json.dumps(answer)]
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "5")
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(*arguments, **options):
    with MockEndpoint(*arguments, **options) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
