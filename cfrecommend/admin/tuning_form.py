"""The form that makes a draft, and the differences between two tunings in words."""

from dataclasses import Field, fields
from typing import Any, NamedTuple

from django import forms
from django.utils.formats import localize
from django.utils.translation import gettext_lazy as _

from cfrecommend.admin import formats, labels
from cfrecommend.admin.controls import CHOICES, GROUPS, LABELS
from cfrecommend.engine.params import Params
from cfrecommend.engine.signals import SIGNALS

SPECS = {spec.name: spec for spec in fields(Params)}
AUTOMATIC = _("Automatic")


class Change(NamedTuple):
    label: str
    before: str
    after: str
    rebuild: bool


def changes(before: Params, after: Params) -> list[Change]:
    values: list[tuple[str, object, Any, Any]]
    values = [(name, label, getattr(before, name), getattr(after, name)) for name, label in LABELS.items()]
    for signal in SIGNALS:
        label = _("Weight of “%(signal)s”") % {"signal": labels.signal(signal)}
        values.append(("weights", label, before.weights.get(signal), after.weights.get(signal)))
    return [
        Change(str(label), _shown(name, old), _shown(name, new), SPECS[name].metadata["rebuild"])
        for name, label, old, new in values
        if old != new
    ]


def departures(params: Params) -> str:
    """The differences from the defaults, on one line."""
    return formats.listed(_("%(label)s: %(after)s") % change._asdict() for change in changes(Params(), params))


class TuningForm(forms.Form):
    note = forms.CharField(label=_("Note"), max_length=200, required=False)

    def __init__(self, data: Any, start: Params, learned: dict[str, float]) -> None:
        super().__init__(data)
        self.start, self.learned = start, learned
        self.fields["note"].widget.attrs["placeholder"] = _("A note on what you changed, and why")
        for _heading, _intro, controls in GROUPS:
            for name, (label, text) in controls.items():
                self.fields[name] = _field(SPECS[name], label=label, help_text=text, initial=getattr(start, name))
        for signal in SIGNALS:
            words = {"label": labels.signal(signal), "help_text": labels.signal_help(signal)}
            self.fields[f"weight_{signal}"] = _field(SPECS["weights"], initial=start.weights.get(signal), **words)

    def groups(self) -> list[tuple[Any, Any, list[dict[str, Any]]]]:
        return [(heading, intro, [self._control(name) for name in controls]) for heading, intro, controls in GROUPS]

    def signals(self) -> list[dict[str, Any]]:
        return [{"field": self[f"weight_{signal}"], "learned": self.learned.get(signal)} for signal in SIGNALS]

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        weights = {signal: weight for signal in SIGNALS if (weight := data[f"weight_{signal}"]) is not None}
        self.params = Params.of(self.start.to_dict() | {name: data[name] for name in LABELS} | {"weights": weights})

    def values(self) -> dict[str, Any]:
        """Only what differs from the defaults, so that the rest follow the defaults of later releases."""
        defaults = Params().to_dict()
        return {name: value for name, value in self.params.to_dict().items() if value != defaults[name]}

    def _control(self, name: str) -> dict[str, Any]:
        spec = SPECS[name]
        ends = [_shown(name, spec.metadata[end]) for end in ("low", "high") if end in spec.metadata]
        span = formats.span(*ends) if ends else ""
        default = _shown(name, spec.default)
        return {"field": self[name], "rebuild": spec.metadata["rebuild"], "default": default, "span": span}


def _field(spec: Field[Any], **options: Any) -> forms.Field:
    if choices := spec.metadata.get("choices"):
        by_text = {str(choice): choice for choice in choices}
        named = [(text, CHOICES[choice]) for text, choice in by_text.items()]
        return forms.TypedChoiceField(choices=named, coerce=by_text.get, **options)
    number = forms.IntegerField if spec.type is int else forms.FloatField
    required = isinstance(spec.default, int | float)
    field = number(min_value=spec.metadata["low"], max_value=spec.metadata["high"], required=required, **options)
    if not required:
        field.widget.attrs["placeholder"] = AUTOMATIC
    return field


def _shown(name: str, value: Any) -> str:
    if "choices" in SPECS[name].metadata:
        return str(CHOICES[value])
    return str(AUTOMATIC if value is None else localize(int(value) if value == int(value) else value))
