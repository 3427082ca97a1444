"""Pictures as one SVG file, side by side, each with its title and legend."""

from collections.abc import Iterable, Iterator
from html import escape

from ..drawing.elements import Json
from ..drawing.palette import LINE_STYLES, Theme, palette
from ..drawing.paths import ARROW_LENGTH
from ..drawing.picture import Picture
from ..typeface import FAMILY, FONTS, clipped, text_width

_MARGIN = 20
_TITLE_ROOM = 34
_LEGEND_ROW = 20
_NARROWEST = 320


def to_svg(pictures: Iterable[tuple[str, Picture]], theme: Theme = "light") -> str:
    """`pictures` holds (title, picture) pairs. The file refers to no font, style sheet or script."""
    painter = _Painter(theme)
    panels, left, height = [], _MARGIN, 0.0
    for title, picture in pictures:
        data, title = picture.to_json(), clipped(title, 120)
        width = max(
            data["width"], _NARROWEST, text_width(title, "heading"), text_width(data["note"], "detail")
        )
        top = _MARGIN + (_TITLE_ROOM if title else 0)
        legend, legend_height = painter.legend(data, width)
        panels += [
            painter.text(title, left, _MARGIN + 6, "heading"),
            _moved(left + (width - data["width"]) // 2, top, painter.picture(data)),
            _moved(left, top + data["height"] + _MARGIN, legend),
        ]
        left += round(width) + 2 * _MARGIN
        height = max(height, top + data["height"] + legend_height + 2 * _MARGIN)
    size = f'width="{left - _MARGIN}" height="{height:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {left - _MARGIN} {height:.0f}"'
    paper = f'<rect {size} fill="{painter.inks["paper"]}"/>'
    return "\n".join([f'{start} font-family="{escape(FAMILY)}">', paper, *panels, "</svg>\n"])


def _shortened(legend: list[Json]) -> list[Json]:
    shown = [entry for entry in legend if not entry.get("extra")]
    return shown + [{"label": f"and {len(legend) - len(shown):,} more"}] * (len(shown) < len(legend))


def _moved(x: float, y: float, parts: Iterable[str]) -> str:
    return f'<g transform="translate({x:g} {y:g})">{"".join(parts)}</g>\n'


def _placed(box: Json, parts: Iterable[str]) -> str:
    """A node that does not exist at this step is faded."""
    placed = _moved(box["x"], box["y"], parts)
    return f'<g opacity="0.22">{placed}</g>' if box.get("ghost") else placed


class _Painter:
    def __init__(self, theme: Theme) -> None:
        colours = palette(theme)
        self.inks, self.tones = colours["inks"], colours["tones"]

    def picture(self, data: Json) -> Iterator[str]:
        boxes, shapes = data["boxes"], data["shapes"]
        is_region = [box["kind"] in ("lane", "open") for box in boxes]
        for box, behind in zip(boxes, is_region, strict=True):
            if behind:
                yield _placed(box, [self.shape(box, shapes)])
        yield from (self.link(link) for link in data["links"] if "path" in link)
        for text, x, y, ink in (link["label"] for link in data["links"] if "label" in link):
            yield self.text(text, x, y, "type", ink=ink)
        for box, behind in zip(boxes, is_region, strict=True):
            name = f"<title>{escape(box['name'])}</title>"
            yield _placed(box, [name, "" if behind else self.shape(box, shapes), *self.face(box)])

    def shape(self, box: Json, shapes: list[str]) -> str:
        fill, stroke = self.tones[box.get("highlight", box["tone"])]
        stroke, width = (self.inks[box["mark"]], 2) if "mark" in box else (stroke, 1)
        return f'<path d="{shapes[box["shape"]]}" fill="{fill}" stroke="{stroke}" stroke-width="{width}"/>'

    def face(self, box: Json) -> Iterator[str]:
        halo = self.tones[box["tone"]][0] if box["kind"] in ("lane", "open") else ""
        for text, x, y, font in box["texts"]:
            yield self.text(text, 8 if box["kind"] == "open" else x, y, font, halo)
        for tone, x, y, width in box.get("stripes", ()):
            yield f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="4" fill="{self.tones[tone][1]}"/>'
        yield from (self.chip(*chip) for chip in box.get("chips", ()))

    def chip(self, text: str, tone: str, x: float, y: float, width: float) -> str:
        fill, stroke = self.tones[tone]
        place = f'x="{x:g}" y="{y:g}" width="{width:g}" height="13" rx="6"'
        frame = f'<rect {place} fill="{fill}" stroke="{stroke}"/>'
        return frame + self.text(text, x + width / 2, y + 6.5, "chip")

    def text(
        self, text: str, x: float, y: float, font: str, halo: str = "", align: str = "", ink: str = ""
    ) -> str:
        size, weight, usual_ink, usual_align = FONTS[font]
        ink = ink or usual_ink
        anchor = "middle" if (align or usual_align) == "center" else "start"
        look = f'font-size="{size}" font-weight="{weight}" text-anchor="{anchor}" fill="{self.inks[ink]}"'
        if halo:
            look += f' stroke="{halo}" stroke-width="4" stroke-linejoin="round" paint-order="stroke"'
        return f'<text x="{x:g}" y="{y + 0.35 * size:g}" {look}>{escape(text)}</text>' if text else ""

    def link(self, link: Json) -> str:
        style = LINE_STYLES[link["style"]]
        ink = self.inks[link.get("mark", style["ink"])]
        width = 2 if "mark" in link or link.get("count", 1) > 1 else style["width"]
        dash = " ".join(map(str, style["dash"])) or "none"
        look = f'fill="none" stroke="{ink}" stroke-width="{width}" stroke-dasharray="{dash}"'
        line = f'<path d="{link["path"]}" {look}/>'
        if "tip" in link:
            x, y = link["tip"]
            if link["style"] == "predicate":
                line += f'<circle cx="{x}" cy="{y - 3}" r="2.8" fill="{self.inks["paper"]}" stroke="{ink}"/>'
            else:
                line += f'<path d="M{x} {y}l-3.2 {-ARROW_LENGTH}h6.4Z" fill="{ink}"/>'
        return f'<g opacity="0.45">{line}</g>' if link.get("ghost") else line

    def legend(self, data: Json, room: float) -> tuple[list[str], float]:
        parts, x, y = [], 0.0, 0.0
        for entry in _shortened(data["legend"]):
            label = entry["label"].replace("on hover", "not drawn")
            key = (
                max(16, text_width(entry["tag"], "chip") + 6) if "tone" in entry else 22 * ("style" in entry)
            )
            width = key + 5 + text_width(label, "detail")
            if x and x + width > room:
                x, y = 0, y + _LEGEND_ROW
            if "tone" in entry:
                parts.append(self.chip(entry["tag"], entry["tone"], x, y, key))
            elif "style" in entry:
                tip = {"tip": (x + key - 3, y + 9.5)} if entry["style"] == "predicate" else {}
                parts.append(self.link(entry | tip | {"path": f"M{x:g} {y + 6.5:g}h{key - 3}"}))
            parts.append(self.text(label, x + key + 5, y + 6.5, "detail", align="left"))
            x += width + 14
        y += _LEGEND_ROW * bool(parts)
        parts.append(self.text(data["note"], 0, y + 6.5, "detail", align="left"))
        return parts, y + _LEGEND_ROW * bool(data["note"])
