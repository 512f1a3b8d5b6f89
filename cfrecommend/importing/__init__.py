"""Brings in a shop's history, and writes it out again.

files, workbooks, tables and layouts cut the input into batches; reading gives the values their meaning; matching finds
the shop's products and users; staging holds the result in temporary tables; sifting drops what is stored already; and
publishing adds the rest in one transaction.
"""

from cfrecommend.importing.calls import aimport_events, backfill, import_events, import_file, read_events
from cfrecommend.importing.options import UnreadableInput

__all__ = ["UnreadableInput", "aimport_events", "backfill", "import_events", "import_file", "read_events"]
