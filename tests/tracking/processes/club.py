"""A shop whose user model has a UUID key and no `is_staff`. It prints a member's events before and after deletion."""

import uuid

import django
from django.conf import settings

import cfrecommend


def main():
    settings.configure(
        SECRET_KEY="club",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        INSTALLED_APPS=[
            *(f"django.contrib.{name}" for name in ("contenttypes", "auth", "sessions")),
            "tests.tracking.processes",
            "cfrecommend",
        ],
        AUTH_USER_MODEL="processes.Member",
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes"]),
        CFRECOMMEND={"PRODUCT_MODEL": "processes.Book", "AVAILABLE": {}},
    )
    django.setup()
    from django.contrib.auth import login
    from django.contrib.sessions.backends.db import SessionStore
    from django.core.management import call_command
    from django.http import HttpRequest

    from cfrecommend.testing import tracked
    from tests.tracking.processes.models import Book, Founder, Member

    call_command("migrate", run_syncdb=True, verbosity=0)
    member, book = Member.objects.create(id=uuid.uuid4()), Book.objects.create(isbn="007")
    request = HttpRequest()
    request.session, request.user = SessionStore(), None
    cfrecommend.track(request, "view", book)
    login(request, member)
    cfrecommend.track_order(request, uuid.uuid4(), [book])
    print(tracked(member))
    Founder.objects.all().delete()
    print(tracked())


if __name__ == "__main__":
    main()
