"""The product's settings in a throw-away home. DATABASE_URL and REDIS_URL still apply."""

import atexit
import os
import shutil
import tempfile

os.environ["DIAVLO_HOME"] = tempfile.mkdtemp(prefix="diavlo-test-")
atexit.register(shutil.rmtree, os.environ["DIAVLO_HOME"], ignore_errors=True)
for name in (
    "DIAVLO_PUBLIC_URL",
    "DIAVLO_PROFILE",
    "DIAVLO_S3_BUCKET",
    "DIAVLO_ENDPOINT_API_KEY",
    "PROLIFIC_API_TOKEN",
):
    os.environ.pop(name, None)
os.environ["HF_MODULES_CACHE"] = os.path.join(os.environ["DIAVLO_HOME"], "modules")  # noqa: PTH118
# Tests run side by side, so idle threads must not spin.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")
# A test that forgets its mock must not reach the live service.
os.environ["PROLIFIC_API_URL"] = "http://prolific.invalid"
# Playwright runs an event loop in the test's thread, which Django takes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from diavlo_site.settings import *  # noqa: E402, F403
from diavlo_site.settings import DATABASES, EMBEDDED, HOME  # noqa: E402

# A file, not memory, so that threads contend as they do in use.
DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3" if EMBEDDED else f"diavlo_test_{os.getpid()}"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
CELERY_BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
