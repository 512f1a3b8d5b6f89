"""Wiring for django-oscar: add "cfrecommend.contrib.oscar" to INSTALLED_APPS."""
