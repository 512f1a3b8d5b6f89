"""The catalogues are complete and compiled. When one of these fails, `make messages` shows what needs translating."""

import re
import shutil

import polib
import pytest
from django.core.management import call_command
from django.template import RequestContext, Template
from django.utils import translation

from tests.admin.conftest import url
from tests.conftest import ROOT

PACKAGE = ROOT / "cfrecommend"
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[\d.]*[a-z%]")


@pytest.fixture(params=sorted(PACKAGE.glob("locale/*/LC_MESSAGES/django.po")), ids=lambda path: path.parts[-3])
def catalogue(request):
    return request.param


@pytest.fixture
def chinese():
    with translation.override("zh-hans"):
        yield


def texts(entries):
    """The translations of each source text: one, or one for each plural form."""
    return {(each.msgctxt, each.msgid): [*each.msgstr_plural.values()] or [each.msgstr] for each in entries}


def test_a_widget_is_in_chinese(built, chinese, rf):
    tag = Template("{% load cfrecommend %}{% bought_together product reasons=True %}")
    widget = tag.render(RequestContext(rf.get("/"), {"product": built[0]}))
    assert ">经常一起购买</h2>" in widget
    assert f"常与“{built[0]}”一起购买" in widget


def test_the_api_is_in_chinese(built, chinese, client):
    assert client.get("/recommend/best-sellers/").json()["heading"] == "热销商品"
    assert client.get("/recommend/also-bought/?product=x").json() == {"product": ["这不是有效的商品编号。"]}


def test_the_admin_is_in_chinese(built, chinese, admin_client):
    assert "立即重新构建" in admin_client.get(url("dashboard_changelist")).text
    evidence = admin_client.get(url("evidence_changelist", product=built[0].pk)).text
    assert "含此商品的 8 笔订单中" in evidence
    assert 'lang="zh-CN"' in evidence  # by which the pickers find their own words


def test_words_that_django_uses_in_another_sense_keep_ours(built, chinese, admin_client):
    assert "<th>订单</th>" in admin_client.get(url("event_changelist")).text
    assert '<label for="id_view_weight">浏览</label>' in admin_client.get(url("tuning_add")).text


def test_every_entry_is_translated_with_its_placeholders(catalogue):
    entries = polib.pofile(catalogue)
    assert [each.msgid for each in entries if not each.translated()] == []
    for (_, source), forms in texts(entries).items():
        for form in forms:
            assert sorted(PLACEHOLDER.findall(form)) == sorted(PLACEHOLDER.findall(source)), source


def test_the_compiled_catalogue_is_up_to_date(catalogue):
    assert texts(polib.mofile(catalogue.with_suffix(".mo"))) == texts(polib.pofile(catalogue))


@pytest.mark.skipif(not shutil.which("xgettext"), reason="gettext is not installed")
def test_no_marked_text_is_missing(catalogue, tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__", "*.po", "*.mo"))
    monkeypatch.chdir(copy)
    call_command("makemessages", locale=[catalogue.parts[-3]], verbosity=0)
    marked = texts(polib.pofile(copy / catalogue.relative_to(PACKAGE)))
    assert marked.keys() == texts(polib.pofile(catalogue)).keys()
