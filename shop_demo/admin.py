"""The shop's own pages in the admin, beside cfrecommend's."""

from django.contrib import admin

from shop_demo.models import Product

admin.site.site_header = admin.site.site_title = "Hearth & Hedge"


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin[Product]):
    """Set a product's stock to zero here, and it leaves every list at once."""

    list_display = ["code", "__str__", "category", "price", "stock"]
    list_editable = ["stock"]
    list_filter = ["category"]
    list_select_related = ["category"]
    search_fields = ["code", "name"]
    raw_id_fields = ["parent"]
