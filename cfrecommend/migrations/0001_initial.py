import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import cfrecommend.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Build",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "running"),
                            ("ready", "ready"),
                            ("held", "held back"),
                            ("failed", "failed"),
                            ("retired", "retired"),
                        ],
                        default="running",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("started", models.DateTimeField(default=django.utils.timezone.now, verbose_name="started")),
                ("finished", models.DateTimeField(blank=True, null=True, verbose_name="finished")),
                ("retired", models.DateTimeField(blank=True, null=True)),
                ("refreshed", models.DateTimeField(blank=True, null=True, verbose_name="refreshed")),
                ("params", models.JSONField(default=dict, verbose_name="tuning values")),
                ("last_event", models.BigIntegerField(default=0)),
                ("summary", models.JSONField(default=dict, verbose_name="summary")),
                ("overview", models.BinaryField(default=b"")),
                ("learned", models.BinaryField(default=b"")),
                ("snapshot", models.CharField(blank=True, max_length=100)),
            ],
            options={
                "verbose_name": "build",
                "verbose_name_plural": "builds",
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "challenger",
                    models.CharField(
                        choices=[
                            ("tuning", "Another tuning"),
                            ("best_sellers", "Best sellers"),
                            ("nothing", "No widgets"),
                        ],
                        max_length=12,
                        verbose_name="challenger",
                    ),
                ),
                ("widgets", models.JSONField(blank=True, default=list, verbose_name="widgets")),
                ("started", models.DateTimeField(blank=True, null=True, verbose_name="started")),
                ("ended", models.DateTimeField(blank=True, null=True, verbose_name="ended")),
            ],
            options={
                "verbose_name": "experiment",
                "verbose_name_plural": "experiments",
            },
        ),
        migrations.CreateModel(
            name="Fault",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("place", models.CharField(max_length=50, unique=True, verbose_name="place")),
                ("error", models.CharField(max_length=200, verbose_name="error")),
                ("count", models.BigIntegerField(default=0, verbose_name="count")),
                ("time", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
            ],
            options={
                "verbose_name": "fault",
                "verbose_name_plural": "faults",
            },
        ),
        migrations.CreateModel(
            name="Forgotten",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("time", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("rebuild", "rebuild"),
                            ("refresh", "refresh"),
                            ("replay", "replay"),
                            ("tune", "tune for me"),
                        ],
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "waiting"), ("running", "running"), ("done", "done"), ("failed", "failed")],
                        default="queued",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("waiting", "Waiting for another rebuild"),
                            ("reading", "Reading events"),
                            ("learning", "Learning from recent orders"),
                            ("products", "Comparing products"),
                            ("shoppers", "Comparing shoppers"),
                            ("publishing", "Publishing"),
                            ("replaying", "Replaying recent orders"),
                            ("searching", "Trying other values"),
                        ],
                        max_length=10,
                        verbose_name="stage",
                    ),
                ),
                ("progress", models.FloatField(default=0, verbose_name="progress")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("heartbeat", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease", models.BooleanField(editable=False, null=True, unique=True)),
                ("error", models.TextField(blank=True, verbose_name="error")),
                ("result", models.JSONField(default=dict)),
            ],
            options={
                "verbose_name": "job",
                "verbose_name_plural": "jobs",
            },
        ),
        migrations.CreateModel(
            name="MerchandisingRule",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "action",
                    models.CharField(
                        choices=[("pin", "Pin"), ("boost", "Boost"), ("bury", "Bury"), ("block", "Block")],
                        max_length=5,
                        verbose_name="action",
                    ),
                ),
                ("product", cfrecommend.models.fields.KeyField(blank=True, max_length=190, verbose_name="product")),
                ("category", cfrecommend.models.fields.KeyField(blank=True, max_length=190, verbose_name="category")),
                ("name", models.CharField(blank=True, editable=False, max_length=200, verbose_name="name")),
                ("position", models.PositiveSmallIntegerField(default=1, verbose_name="position")),
                ("strength", models.FloatField(default=2, verbose_name="strength")),
                ("widgets", models.JSONField(blank=True, default=list, verbose_name="widgets")),
                ("sources", models.JSONField(blank=True, default=list, verbose_name="source products")),
                ("starts", models.DateTimeField(blank=True, null=True, verbose_name="starts")),
                ("ends", models.DateTimeField(blank=True, null=True, verbose_name="ends")),
                ("note", models.CharField(blank=True, max_length=200, verbose_name="note")),
            ],
            options={
                "verbose_name": "merchandising rule",
                "verbose_name_plural": "merchandising rules",
            },
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField(verbose_name="day")),
                ("widget", models.CharField(max_length=20, verbose_name="widget")),
                ("impressions", models.BigIntegerField(default=0, verbose_name="impressions")),
                ("fallbacks", models.BigIntegerField(default=0, verbose_name="fallbacks")),
                ("clicks", models.BigIntegerField(default=0, verbose_name="clicks")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("day", "widget"), name="cfrecommend_one_total_a_day")],
            },
        ),
        migrations.CreateModel(
            name="Results",
            fields=[],
            options={
                "verbose_name": "results",
                "verbose_name_plural": "results",
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("cfrecommend.dailytotal",),
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    cfrecommend.models.fields.KeyField(
                        db_column="shop_key", max_length=190, unique=True, verbose_name="key"
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.item",
                        verbose_name="parent",
                    ),
                ),
            ],
            options={
                "verbose_name": "product",
                "verbose_name_plural": "products",
            },
        ),
        migrations.CreateModel(
            name="AssociationRule",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("antecedent", models.CharField(max_length=100, verbose_name="with")),
                ("count", models.IntegerField(verbose_name="orders")),
                ("support", models.FloatField(verbose_name="support")),
                ("confidence", models.FloatField(verbose_name="confidence")),
                ("lift", models.FloatField(verbose_name="lift")),
                (
                    "build",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.build",
                        verbose_name="build",
                    ),
                ),
                (
                    "consequent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.item",
                        verbose_name="shoppers also buy",
                    ),
                ),
            ],
            options={
                "verbose_name": "association rule",
                "verbose_name_plural": "association rules",
            },
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[],
            options={
                "verbose_name": "evidence",
                "verbose_name_plural": "evidence",
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("cfrecommend.item",),
        ),
        migrations.CreateModel(
            name="Live",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("version", models.CharField(default="", max_length=32)),
                (
                    "build",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.build",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dashboard",
            fields=[],
            options={
                "verbose_name": "overview",
                "verbose_name_plural": "overview",
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("cfrecommend.live",),
        ),
        migrations.CreateModel(
            name="Shopper",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    cfrecommend.models.fields.KeyField(
                        db_column="shop_key", max_length=190, unique=True, verbose_name="key"
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.shopper",
                    ),
                ),
            ],
            options={
                "verbose_name": "shopper",
                "verbose_name_plural": "shoppers",
            },
        ),
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    cfrecommend.models.fields.KeyField(
                        db_column="shop_key", max_length=190, unique=True, verbose_name="key"
                    ),
                ),
                ("time", models.BigIntegerField(verbose_name="time")),
                ("revenue", models.FloatField(db_default=0, default=0, verbose_name="revenue")),
                ("refunded", models.BooleanField(db_default=False, default=False, verbose_name="refunded")),
                (
                    "widget",
                    models.CharField(
                        blank=True, db_default="", default="", max_length=20, verbose_name="credited widget"
                    ),
                ),
                (
                    "shopper",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.shopper",
                        verbose_name="shopper",
                    ),
                ),
            ],
            options={
                "verbose_name": "order",
                "verbose_name_plural": "orders",
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[
                            (1, "view"),
                            (2, "favourite"),
                            (3, "cart"),
                            (4, "purchase"),
                            (5, "review"),
                            (6, "share"),
                            (7, "unfavourite"),
                            (8, "uncart"),
                            (9, "return"),
                        ],
                        verbose_name="kind",
                    ),
                ),
                ("time", models.BigIntegerField(verbose_name="time")),
                ("quantity", models.FloatField(db_default=1, default=1, verbose_name="quantity")),
                ("undone", models.FloatField(db_default=0, default=0, verbose_name="taken back")),
                ("price", models.FloatField(blank=True, null=True, verbose_name="unit price")),
                ("rating", models.FloatField(blank=True, null=True, verbose_name="rating")),
                ("undated", models.BooleanField(db_default=False, default=False, verbose_name="undated")),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.item",
                        verbose_name="product",
                    ),
                ),
                (
                    "order",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.order",
                        verbose_name="order",
                    ),
                ),
                (
                    "shopper",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.shopper",
                        verbose_name="shopper",
                    ),
                ),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
            },
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("challenger", models.BooleanField()),
                ("time", models.BigIntegerField()),
                (
                    "experiment",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cfrecommend.experiment",
                    ),
                ),
                (
                    "shopper",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.shopper",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Click",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("widget", models.CharField(max_length=20)),
                ("time", models.BigIntegerField()),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.item",
                    ),
                ),
                (
                    "shopper",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.shopper",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ShopperSimilarity",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("packed", models.BinaryField()),
                (
                    "build",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.build",
                        verbose_name="build",
                    ),
                ),
                (
                    "shopper",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.shopper",
                        verbose_name="shopper",
                    ),
                ),
            ],
            options={
                "verbose_name": "similar shoppers",
                "verbose_name_plural": "similar shoppers",
            },
        ),
        migrations.CreateModel(
            name="Tuning",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("values", models.JSONField(blank=True, default=dict, verbose_name="values")),
                ("note", models.CharField(blank=True, max_length=200, verbose_name="note")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("published", models.DateTimeField(blank=True, null=True, verbose_name="published")),
                (
                    "build",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.build",
                    ),
                ),
            ],
            options={
                "verbose_name": "tuning",
                "verbose_name_plural": "tuning",
                "permissions": [("publish_tuning", "Can publish tuning")],
            },
        ),
        migrations.AddField(
            model_name="live",
            name="pending",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="cfrecommend.tuning",
            ),
        ),
        migrations.AddField(
            model_name="live",
            name="tuning",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="cfrecommend.tuning",
            ),
        ),
        migrations.AddField(
            model_name="experiment",
            name="tuning",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="cfrecommend.tuning",
                verbose_name="tuning",
            ),
        ),
        migrations.CreateModel(
            name="ItemSimilarity",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("packed", models.BinaryField()),
                (
                    "build",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.build",
                        verbose_name="build",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cfrecommend.item",
                        verbose_name="product",
                    ),
                ),
            ],
            options={
                "verbose_name": "similar products",
                "verbose_name_plural": "similar products",
                "constraints": [
                    models.UniqueConstraint(fields=("build", "item"), name="cfrecommend_one_row_a_product")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["shopper", "time"], name="cfrecommend_shopper_7f3e70_idx"),
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["widget", "time"], name="cfrecommend_widget_ef18f2_idx"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["shopper", "time"], name="cfrecommend_shopper_cac6a0_idx"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["item", "kind"], name="cfrecommend_item_id_ba2f81_idx"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["order"], name="cfrecommend_order_i_d7a26f_idx"),
        ),
        migrations.AddIndex(
            model_name="enrolment",
            index=models.Index(fields=["experiment", "challenger"], name="cfrecommend_experim_0e55f2_idx"),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("shopper", "experiment"), name="cfrecommend_one_side"),
        ),
        migrations.AddConstraint(
            model_name="click",
            constraint=models.UniqueConstraint(fields=("shopper", "widget", "item"), name="cfrecommend_one_click"),
        ),
        migrations.AddConstraint(
            model_name="shoppersimilarity",
            constraint=models.UniqueConstraint(fields=("build", "shopper"), name="cfrecommend_one_row_a_shopper"),
        ),
    ]
