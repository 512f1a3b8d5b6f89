from typing import Any

from django.core.management.base import BaseCommand

from cfrecommend.building.refresh import refresh


class Command(BaseCommand):
    help = "Brings new orders and new products into the live build. Run it every few minutes if there is no Celery."

    def handle(self, **options: Any) -> None:
        refresh()
