"""The one module that reads the environment. It needs no variable to start; docs/configuration.md lists them."""

import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.contrib.messages import constants as message_levels

from annotation.jobs.profiles import PROFILES
from diavlo_site import variables as env
from diavlo_site.home import prepare_home, private_file, stored_secret

_ESCAPING = ", with any / ? # or @ in its password percent-encoded"

HOME = prepare_home(Path(env.text("DIAVLO_HOME", "~/.diavlo")))
SECRET_KEY = env.text("DIAVLO_SECRET_KEY") or stored_secret(HOME)
DEBUG = env.parsed("DIAVLO_DEBUG", env.switch, "be 1 or 0")

PROFILE = env.parsed("DIAVLO_PROFILE", lambda name: PROFILES[name].name, f"be {' or '.join(PROFILES)}", "compact")
DEVICE = env.text("DIAVLO_DEVICE", "auto")
ENDPOINT_API_KEY = env.text("DIAVLO_ENDPOINT_API_KEY")
ENDPOINT_CONCURRENCY = env.parsed("DIAVLO_ENDPOINT_CONCURRENCY", env.count, "be a whole number above 0", "8")
ENDPOINT_TIMEOUT = env.parsed("DIAVLO_ENDPOINT_TIMEOUT", env.seconds, "be a number of seconds above 0", "120")
PROLIFIC_API_TOKEN = env.text("PROLIFIC_API_TOKEN")
PROLIFIC_API_URL = env.text("PROLIFIC_API_URL", "https://api.prolific.com")

# Addresses

PUBLIC_URL = env.parsed(
    "DIAVLO_PUBLIC_URL", env.site_address, "look like https://diavlo.example.org, with no path", "http://127.0.0.1:8000"
)
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _public.hostname]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
BEHIND_HTTPS_PROXY = _public.scheme == "https"
if BEHIND_HTTPS_PROXY:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Whether subdomains need HTTPS too, and whether browsers preload that, is for the domain's owner to say.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Database, broker and files

DATABASES: dict[str, dict[str, Any]]
EMBEDDED = not env.text("DATABASE_URL")
if EMBEDDED:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": private_file(HOME / "diavlo.sqlite3"),
            "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL;", "transaction_mode": "IMMEDIATE", "timeout": 30},
        }
    }
else:
    DATABASES = {
        "default": env.parsed("DATABASE_URL", env.postgresql, f"be unset, or like postgres://USER@HOST/NAME{_ESCAPING}")
    }
    # So that a server that has vanished gives an error, and not a wait for ever.
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 10,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 30_000,
        **DATABASES["default"].get("OPTIONS", {}),
    }
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.parsed("REDIS_URL", env.redis_address, f"look like redis://HOST:6379/0{_ESCAPING}")
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
if REDIS_URL.lower().startswith("rediss:"):
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # kombu would accept any certificate.
# Nobody waits for a broker that is down: the sweeper sends the message later.
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5} if REDIS_URL else {}
)
CELERY_TASK_IGNORE_RESULT = True
# No limit: with one, an acknowledgement that Redis misses keeps its place, and the worker never listens again.
# The solo pool takes one message at a time all the same.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

MEDIA_ROOT = HOME / "files"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "diavlo_site.storage.DiskStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := env.text("DIAVLO_S3_BUCKET"):
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": _bucket}}

# The web app

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "annotation.accounts",
    "annotation.jobs",
    "annotation.datasets",
    "annotation.graphs",
    "annotation.transfer",
    "annotation.proposing",
    "annotation.studies",
    "annotation.review",
    "annotation.prolific",
    "diagnosis.inference",
    "diagnosis.runs",
    "diagnosis.reports",
    "diagnosis.reasoning",
    "diavlo_site",
    "django.forms",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "diavlo_site.guards.ImpossibleValues",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "diavlo_site.urls"
WSGI_APPLICATION = "diavlo_site.wsgi.application"
LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"

# A wheel carries templates/ and static/ inside this package; a checkout keeps them at its root.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
FORM_RENDERER = "diavlo_site.forms.BootstrapRenderer"
MESSAGE_TAGS = {message_levels.ERROR: "danger"}
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 600
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 20_000}}}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        # A study's last form leads on to Prolific.
        "form-action": [SELF, "https://*.prolific.com"],
    }
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "datasets:list"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_VERBOSE = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotation.accounts.api.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["annotation.accounts.api.ResearchersReadAdminsWrite"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "annotation.accounts.api.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "DiaVLo",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "COMPONENT_SPLIT_REQUEST": True,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "diavlo_site.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
            "secrets": [SECRET_KEY, ENDPOINT_API_KEY, PROLIFIC_API_TOKEN],
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django's own handler would print past the formatter.
        "django": {"handlers": [], "level": "WARNING"},
        # Refused requests would fill the log.
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "annotation.jobs": {"level": "INFO"},
    },
}
