from django.contrib.auth.base_user import AbstractBaseUser
from django.db import models


class Member(AbstractBaseUser):
    USERNAME_FIELD = "id"

    id = models.UUIDField(primary_key=True)


class Founder(Member):
    class Meta:
        proxy = True


class Book(models.Model):
    isbn = models.CharField(primary_key=True, max_length=13)
