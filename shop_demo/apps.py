from django.apps import AppConfig


class ShopConfig(AppConfig):
    name = "shop_demo"
    verbose_name = "Shop"
