import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from cfrecommend.models import Event


@pytest.mark.parametrize("command", ["rebuild", "evaluate", "export", "refresh", "rules --min-support 0.5"])
def test_a_command_that_lacks_a_table_says_to_migrate(command, transactional_db):
    table = Event._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {table} RENAME TO {table}_away")
        try:
            with pytest.raises(CommandError, match=r"Run manage\.py migrate"):
                call_command(*f"cfrecommend_{command}".split(), verbosity=0)
        finally:
            cursor.execute(f"ALTER TABLE {table}_away RENAME TO {table}")
