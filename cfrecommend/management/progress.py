"""Shows a long command's progress on standard error."""

from time import monotonic

from django.core.management.base import BaseCommand

from cfrecommend.models import Job

SECONDS_PER_LINE = 2.0


class ProgressLines:
    """A line for each stage, and another every few seconds, which suits a terminal and a log alike."""

    def __init__(self, command: BaseCommand, verbosity: int) -> None:
        self.command, self.quiet = command, verbosity < 1
        self.stage, self.shown = "", 0.0

    def __call__(self, stage: str, fraction: float) -> None:
        if not self.quiet and (stage != self.stage or monotonic() - self.shown > SECONDS_PER_LINE):
            self.stage, self.shown = stage, monotonic()
            self.command.stderr.write(f"{fraction:4.0%} {Job.Stage(stage).label}", style_func=str)
