"""A small, complete shop that shows how to integrate cfrecommend."""

from shop_demo.celery import app as celery_app  # so that the admin's "Rebuild now" finds the shop's broker

__all__ = ["celery_app"]
