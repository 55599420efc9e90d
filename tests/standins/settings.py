from diavlo_site.settings import *  # noqa: F403
from diavlo_site.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.standins"]
