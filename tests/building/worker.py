"""The Celery app of a shop, set up as the manual says."""

import os

from celery import Celery
from django.conf import settings

settings.STORAGES["cfrecommend"] = {
    "BACKEND": "django.core.files.storage.FileSystemStorage",
    "OPTIONS": {"location": os.environ["SNAPSHOTS"]},
}

app = Celery(broker=os.environ["BROKER"])
app.conf.update(task_default_queue=os.environ["QUEUE"], worker_enable_remote_control=False)
app.autodiscover_tasks()
