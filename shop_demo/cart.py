"""The cart, kept in the session so that guests have one too."""

from decimal import Decimal

from django.http import HttpRequest

from shop_demo.models import Line, Product


class Cart:
    def __init__(self, request: HttpRequest) -> None:
        self.session = request.session
        self.quantities: dict[str, int] = self.session.get("cart", {})

    def __len__(self) -> int:
        return sum(self.quantities.values())

    def quantity(self, product: Product) -> int:
        return self.quantities.get(product.pk, 0)

    def set(self, product: Product, quantity: int) -> None:
        self.quantities = {code: units for code, units in (self.quantities | {product.pk: quantity}).items() if units}
        self.session["cart"] = self.quantities

    def clear(self) -> None:
        self.session["cart"] = self.quantities = {}

    @property
    def products(self) -> list[Product]:
        return list(Product.objects.filter(pk__in=self.quantities))

    @property
    def lines(self) -> list[Line]:
        """Unsaved order lines, at today's prices."""
        return [Line(product=each, quantity=self.quantity(each), price=each.price) for each in self.products]

    @property
    def total(self) -> Decimal:
        return sum((line.total for line in self.lines), Decimal())
