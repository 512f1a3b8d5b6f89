"""The tests' shop with one page for each kind of call, for `benchmarks.load` to serve through gunicorn."""

from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()

from django.conf import settings  # noqa: E402
from django.http import HttpRequest, HttpResponse  # noqa: E402
from django.template import Context, Template  # noqa: E402
from django.urls import include, path  # noqa: E402

settings.ROOT_URLCONF = __name__
TAGS = {
    "nothing": "",
    "also_bought": "{% also_bought number %}",
    "recommended_for": "{% recommended_for number %}",  # about a key, so it is rendered in place
}
TEMPLATES = {name: Template("{% load cfrecommend %}" + tag) for name, tag in TAGS.items()}


def page(request: HttpRequest, tag: str, number: int) -> HttpResponse:
    return HttpResponse(TEMPLATES[tag].render(Context({"request": request, "number": number})))


urlpatterns = [path("page/<tag>/<int:number>/", page), path("recommend/", include("cfrecommend.urls"))]
