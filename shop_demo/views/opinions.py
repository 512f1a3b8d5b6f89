"""Favourites, reviews and shares: what shoppers say of a product without buying it."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

import cfrecommend
from shop_demo.forms import ReviewForm
from shop_demo.models import Product


@login_required
def favourites(request: HttpRequest) -> HttpResponse:
    products = Product.objects.filter(favourites__user=cast(User, request.user))
    return render(request, "shop/favourites.html", {"products": products})


@require_POST
@login_required(redirect_field_name=None)
def toggle_favourite(request: HttpRequest, code: str) -> HttpResponse:
    product = get_object_or_404(Product, pk=code, parent=None)
    favourite, added = product.favourites.get_or_create(user=cast(User, request.user))
    if not added:
        favourite.delete()
    cfrecommend.track(request, "favourite" if added else "unfavourite", product)
    return redirect(product)


@require_POST
@login_required(redirect_field_name=None)
def review(request: HttpRequest, code: str) -> HttpResponse:
    product = get_object_or_404(Product, pk=code, parent=None)
    form = ReviewForm(request.POST)
    if form.is_valid():
        product.reviews.update_or_create(user=cast(User, request.user), defaults=form.cleaned_data)
        cfrecommend.track(request, "review", product, rating=form.cleaned_data["rating"])
        messages.success(request, "Thank you for your review.")
    else:
        messages.error(request, "A review needs one to five stars, and at most 2,000 characters.")
    return redirect(product)


@require_POST
def share(request: HttpRequest, code: str) -> HttpResponse:
    product = get_object_or_404(Product, pk=code)
    cfrecommend.track(request, "share", product)
    messages.success(request, f"Pass this link on: {request.build_absolute_uri(product.get_absolute_url())}")
    return redirect(product)
