import time
from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import CommandError
from django.db import DatabaseError
from django.utils.translation import gettext as _

from cfrecommend.importing import backfill, import_file
from cfrecommend.importing.options import COLUMNS, DATE_ORDERS, DECIMAL_MARKS, Options
from cfrecommend.management.base import DatabaseCommand

SECONDS_BETWEEN_REPORTS = 1


def mapping(text: str) -> tuple[str, str]:
    ours, theirs = text.split("=", 1)
    return ours.strip(), theirs


class Command(DatabaseCommand):
    help = "Imports history from a file, or from the shop's own orders. What is stored already is not added again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", nargs="?", help="CSV or JSON Lines, either of them gzipped or not, or xlsx")
        add("--backfill", action="store_true", help='read the orders of CFRECOMMEND["ORDER_LINES"], not a file')
        add("--dry-run", action="store_true", help="say what would happen, and write nothing")
        add(
            "--column",
            dest="columns",
            type=mapping,
            action="append",
            default=[],
            metavar="OURS=THEIRS",
            help=f"the header that holds one of: {', '.join(COLUMNS)}; OURS= ignores a column",
        )
        add("--item-field", metavar="FIELD", help="the product field that items match, such as sku")
        add("--shopper-field", metavar="FIELD", help="the user field that shoppers match, such as email")
        add("--keep-unknown", action="store_true", help="keep the rows of products that are not in the catalogue")
        add("--date-order", choices=DATE_ORDERS, help="how to read a date such as 01/02/2024")
        add("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, for a number such as 1,234")
        add("--timezone", metavar="ZONE", help="that of times which name none (default: TIME_ZONE)")
        add("--encoding", default=Options.encoding, help="such as cp1252 or utf-16 (default: UTF-8)")
        add("--sheet", help="the sheet of a workbook")

    def handle(self, *args: Any, file: str | None, **options: Any) -> None:
        if bool(file) == options["backfill"]:
            raise CommandError(_("Give a file, or --backfill."))
        chosen = {field.name: options[field.name] for field in fields(Options)} | {"columns": dict(options["columns"])}
        self.verbosity, self.reported = options["verbosity"], time.monotonic()
        try:
            if file:
                summary = import_file(file, progress=self.report, **chosen)
            else:
                summary = backfill(progress=self.report, **chosen)
        except (ValueError, ImproperlyConfigured, DatabaseError) as error:
            raise CommandError(f"{error} {_('Nothing was imported.')}") from error
        if summary.skipped and not (summary.added or summary.known or summary.refunded):
            advice = _("If the file holds other codes than primary keys, name their field with --item-field.")
            unknown = any(_("primary key") in reason for reason in summary.skipped)
            raise CommandError("\n".join([_("No row could be used."), str(summary), *[advice] * unknown]))
        if self.verbosity:
            self.stdout.write(str(summary))

    def report(self, rows: int, done: bool) -> None:
        if self.verbosity and (done or time.monotonic() > self.reported + SECONDS_BETWEEN_REPORTS):
            message = _("Read %s rows; comparing them with what is stored") if done else _("Read %s rows")
            self.stderr.write(message % f"{rows:,}", style_func=str)
            self.reported = time.monotonic()
