from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from annotation.jobs.outages import STORAGE_GONE, outage_behind


@pytest.mark.parametrize(("status", "outage"), [(503, STORAGE_GONE), (500, STORAGE_GONE), (403, "")])
def test_a_storage_that_fails_is_waited_for_but_not_one_that_refuses(status, outage):
    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Failing) as server:
        Thread(target=server.handle_request, daemon=True).start()
        s3 = boto3.Session("key", "secret").client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{server.server_port}",
            config=Config(retries={"max_attempts": 0}, proxies={}),
        )
        with pytest.raises(ClientError) as raised:
            s3.get_object(Bucket="photos", Key="one")

    assert outage_behind(raised.value) == outage
