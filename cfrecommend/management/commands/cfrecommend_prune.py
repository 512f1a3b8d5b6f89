from typing import Any

from django.utils.translation import gettext as _

from cfrecommend.management.base import DatabaseCommand
from cfrecommend.tracking import prune


class Command(DatabaseCommand):
    help = "Deletes the views that are older than KEEP_VIEWS_DAYS, if that is set."

    def handle(self, *, verbosity: int, **options: Any) -> None:
        count = prune()
        if verbosity:
            self.stdout.write(_("Views deleted: %(count)s.") % {"count": f"{count:,}"})
