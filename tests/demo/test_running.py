import re
import socket

import openpyxl
import pytest

from tests.demo.conftest import python, serving

pytestmark = pytest.mark.system

RETAIL = ["InvoiceNo", "StockCode", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID", "Country"]


def widget(page, name):
    section = re.search(rf'cfrecommend--{name}"(.*?)</section>', page, re.DOTALL)
    return re.findall(r'data-cfrecommend-product="(.*?)"', section[1])


def test_the_pages_under_the_demo_s_own_settings(tmp_path):
    options = ["--ds=shop_demo.settings", "--confcutdir=tests/demo/pages", "-p", "no:cacheprovider"]
    result = python(tmp_path, "-m", "pytest", "tests/demo/pages", *options)
    assert result.returncode == 0, result.stdout


def test_a_workbook_and_then_another_file_each_make_a_shop(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(RETAIL)
    for number in range(1, 9):
        for code, name, price in [("A/1", "GREEN <b>TEACUP</b>", 2.95), ("POST", "POSTAGE", 18)]:
            workbook.active.append([number, code, name, 1, f"2011-01-0{number} 10:00", price, number, "France"])
    workbook.save(tmp_path / "retail.xlsx")
    with serving(tmp_path, "--orders", tmp_path / "retail.xlsx") as shop:
        page = shop.page("/products/A/1/")
        assert all(text in page for text in ("GREEN &lt;b&gt;TEACUP", "£2.95", "teacup/plain/green", "retail.xlsx"))
        assert widget(shop.page("/"), "(?:trending|best_sellers)") == ["A/1"]

    (tmp_path / "bad.csv").write_text("nothing,useful\n1,2\n")
    for name in ("bad.csv", "absent.csv"):
        result = python(tmp_path, "manage.py", "demo_fill", "--orders", tmp_path / name)
        assert "CommandError" in result.stderr
    assert not list(tmp_path.glob("shop-until-*"))

    (tmp_path / "plain.csv").write_text("shopper,item\n1,007\n")
    with serving(tmp_path, "--orders", tmp_path / "plain.csv") as shop:
        assert "1 product<" in shop.page("/search/")
        assert "Product 007" in shop.page("/products/007/")
    assert len(list(tmp_path.glob("shop-until-*"))) == 1


def test_online_retail_s_teacup_shows_its_twins_in_both_widgets(tmp_path, real_data):
    with serving(tmp_path, "--orders", real_data("online-retail.raw.csv.gz")) as shop:
        page = shop.page("/products/22697/")
    assert "Green regency teacup and saucer" in page
    assert "£2.95" in page
    for name in ("also_bought", "bought_together"):
        assert {"22698", "22699"} <= set(widget(page, name))


def test_it_refuses_a_busy_port_and_anything_but_the_local_demo(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = ["manage.py", "demo", "--port", taken.getsockname()[1]]
        assert "Try another" in python(tmp_path, *command, LOCAL_DEMO="1").stderr
        assert "Use `make demo`" in python(tmp_path, *command).stderr
    assert not (tmp_path / "admin-password").exists()


def test_a_broker_brings_a_worker_that_rebuilds(tmp_path, redis_url):
    (tmp_path / "plain.csv").write_text("shopper,item\n1,a\n1,b\n")
    script = """
import time
from cfrecommend.building import broker, jobs

assert broker.configured()
job = jobs.launch("rebuild")
while job.state in ("queued", "running"):
    time.sleep(0.2)
    job.refresh_from_db()
assert job.state == "done"
"""
    with serving(tmp_path, "--orders", tmp_path / "plain.csv", CELERY_BROKER_URL=redis_url):
        result = python(tmp_path, "manage.py", "shell", "-c", script, CELERY_BROKER_URL=redis_url)
    assert result.returncode == 0, result.stderr
