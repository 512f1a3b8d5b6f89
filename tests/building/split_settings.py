"""The tests' shop, with the app's tables in a SQLite file of their own."""

import os

from tests.settings import *  # noqa: F403
from tests.settings import CFRECOMMEND, DATABASES

DATABASES["recommend"] = DATABASES["default"] | {"NAME": os.environ["OWN_DATABASE"]}
DATABASE_ROUTERS = ["cfrecommend.routers.Router"]
CFRECOMMEND["DATABASE"] = "recommend"
