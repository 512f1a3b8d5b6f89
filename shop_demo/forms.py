"""The shop's forms."""

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User

from shop_demo.models import Order, Product, Profile, Review


class AddForm(forms.Form):
    """One product, or a whole bundle. A parent is not for sale: its variants are."""

    product = forms.ModelMultipleChoiceField(Product.objects.filter(variants=None))


class QuantityForm(forms.Form):
    product = forms.ModelChoiceField(Product.objects.filter(variants=None))
    quantity = forms.IntegerField(min_value=0)


class CheckoutForm(forms.ModelForm[Order]):
    class Meta:
        model = Order
        fields = ["name", "address"]


class ReviewForm(forms.ModelForm[Review]):
    class Meta:
        model = Review
        fields = ["rating", "text"]
        widgets = {"text": forms.Textarea({"rows": 3})}


class SignUpForm(UserCreationForm[User]):
    home = Profile._meta.get_field("home").formfield()

    class Meta:
        model = User
        fields = ["username", "first_name"]
