"""Fields that several tables share."""

from typing import TYPE_CHECKING, Any

from django.db import models

from cfrecommend import limits

if TYPE_CHECKING:
    Text = models.CharField[str, str]
else:
    Text = models.CharField

# A foreign key with no constraint. Django defers constraints to the commit, past any savepoint, where a fault of
# ours would take the shop's order with it. Indexes are declared by the tables that need them.
LOOSE: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}
INDEXED: dict[str, Any] = LOOSE | {"db_index": True}


class KeyField(Text):
    """One of the shop's keys as text, compared exactly on every database."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"max_length": limits.KEY_LENGTH, **kwargs})

    def db_parameters(self, connection: Any) -> dict[str, Any]:
        parameters: dict[str, Any] = dict(super().db_parameters(connection))
        if connection.vendor == "mysql":  # whose default collations ignore case, accents and trailing spaces
            parameters["collation"] = "utf8mb4_nopad_bin" if connection.mysql_is_mariadb else "utf8mb4_0900_bin"
        elif connection.vendor == "postgresql":  # where bytes compare faster than the locale's rules
            parameters["collation"] = "C"
        return parameters
