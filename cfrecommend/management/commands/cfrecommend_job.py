import json
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import connections

from cfrecommend.building.work import run_job


class Command(BaseCommand):
    help = "Runs one queued job. The admin starts this where there is no Celery broker."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("job", type=int)
        parser.add_argument("--databases", type=json.loads, default={}, help="The name to use for each alias, as JSON.")

    def handle(self, *, job: int, databases: dict[str, str], **options: Any) -> None:
        for database in connections.all():
            database.close()
            database.settings_dict["NAME"] = databases.get(database.alias, database.settings_dict["NAME"])
        run_job(job)
