"""What the commands share."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import Error

from cfrecommend.building import health


class DatabaseCommand(BaseCommand):
    """Reports a database's fault in a line, and says so if the cause is that `migrate` has not been run."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CommandError, Error) as error:
            if not (isinstance(error, Error) or isinstance(error.__cause__, Error)):
                raise
            advice = [problem.advice for problem in health.problems() if problem.code == "tables"]
            raise CommandError("\n".join([str(error), *advice])) from error
