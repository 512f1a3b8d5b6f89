"""Product pictures: a type's drawing, painted in a colour and a pattern."""

from string import Template

from shop_demo.catalogue import TYPES

COLOURS = {
    "blue": "#4a76b8",
    "charcoal": "#50565c",
    "green": "#4c8a62",
    "ivory": "#d8cbb0",
    "lilac": "#a08cc0",
    "mustard": "#d9a532",
    "navy": "#304c78",
    "olive": "#858a48",
    "orange": "#e0853a",
    "pink": "#e58fae",
    "plum": "#7d4668",
    "red": "#c2453d",
    "rose": "#d4848a",
    "sage": "#84a384",
    "sky": "#74a9cb",
    "teal": "#2f8587",
    "terracotta": "#c4683f",
}
MATERIALS = {
    "brass": "#cfa54e",
    "cream": "#fffaf0",
    "glass": "#cfe0e3",
    "ink": "#33383b",
    "leaf": "#5d8a5a",
    "oak": "#cfa273",
    "steel": "#b4bcc1",
    "walnut": "#74492f",
}
# Each is one 24 × 24 tile.
PATTERNS = {
    "plain": "",
    "stripes": '<path d="M0 4h24M0 16h24" stroke="$cream" stroke-width="3.5"/>',
    "dots": '<path d="M6 6h0m12 12h0" stroke="$cream" stroke-width="5"/>',
    "flowers": '<path d="M8 5h0m3 2.2h0m-1.2 3.4h0m-3.6 0h0M5 7.2h0M19 19h0" stroke="$cream" stroke-width="3.4"/>'
    '<circle cx="8" cy="8" r="1.6" fill="$brass"/>',
}
CANVAS = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 200" fill="none" stroke-linecap="round"
 stroke-linejoin="round">
<pattern id="tile" width="24" height="24" patternUnits="userSpaceOnUse">{pattern}</pattern>
<linearGradient id="shade">
<stop offset=".2" stop-color="#fff" stop-opacity=".16"/><stop offset=".5" stop-color="#888" stop-opacity="0"/>
<stop offset=".8" stop-opacity=".16"/>
</linearGradient>
<pattern id="paint" width="200" height="200" patternUnits="userSpaceOnUse">
<path d="M0 0h200v200H0z" fill="$main"/><path d="M0 0h200v200H0z" fill="url(#tile)"/>
<path d="M0 0h200v200H0z" fill="url(#shade)"/>
</pattern>
<path d="M0 0h200v200H0z" fill="$wall"/><path d="M0 150h200v50H0z" fill="$main" opacity=".1"/>
<ellipse cx="100" cy="167" rx="58" ry="5" fill="$dark" opacity=".16"/>
{drawing}
</svg>"""


def draw(drawing: str, pattern: str, colour: str) -> str:
    """The picture as an SVG document. Raises KeyError for an unknown name."""
    main = COLOURS[colour]
    return Template(CANVAS.format(pattern=PATTERNS[pattern], drawing=TYPES[drawing].drawing)).substitute(
        MATERIALS,
        paint="url(#paint)",
        main=main,
        dark=_mix(main, "#1c1a20", 0.26),
        light=_mix(main, "#ffffff", 0.45),
        wall=_mix(main, "#fcf9f5", 0.83),
    )


def _mix(colour: str, other: str, share: float) -> str:
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(ours + (theirs - ours) * share) for ours, theirs in channels).hex()
