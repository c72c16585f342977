"""Explanations as one HTML page, which has no script and loads nothing."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate

from .explanation import Explanation
from .features import Array
from .sentence import Sentence

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Headlines explained</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; margin: 1.5rem }
h1 { font-size: 1.1rem; margin: 0 }
h2 { font-size: 1.5rem; margin: .2rem 0 .5rem }
h3 { font-size: .9rem; margin: 1rem 0 .3rem }
p { max-width: 70rem; margin: .3rem 0 }
section { border-top: 1px solid #ccd3dc; margin-top: 1.2rem; padding-top: .8rem;
  content-visibility: auto; contain-intrinsic-size: auto 900px }
small { color: #566173 }
mark { background: #ffe9a8; color: inherit; border-radius: 3px }
ins { background: #cdeed6; border-radius: 3px; text-decoration: underline dotted }
.wide { overflow-x: auto }
.maps { display: flex; flex-wrap: wrap; gap: 0 2rem }
.maps > div { max-width: 100% }
svg { font: 13px ui-monospace, monospace; text-anchor: middle; display: block }
svg path { fill: none; stroke: #8793a5 }
svg .label { font-size: 10px; fill: #566173; stroke: #fff; stroke-width: 4; paint-order: stroke }
svg .copied { font-weight: bold; fill: #8a5a00 }
table { border-collapse: collapse; font-size: 12px; line-height: 1.15 }
th { font-weight: normal; white-space: nowrap; padding: 0 .4em; text-align: right }
thead th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; padding: .4em 0 }
td { width: 24px; min-width: 24px; padding: 0; border: 1px solid #eef1f5; text-align: center;
  font-size: 10px; background: rgb(37 99 190 / var(--w, 0%)) }
td.dark { color: #fff }
td.from { outline: 2px solid #d99400; outline-offset: -2px }
tfoot td { border: 0 }
</style>
<h1>Headlines explained</h1>
<p><small><mark>Copied</mark> words are the source's; <ins>generated</ins> ones are the model's.
A column of a map is the attention, in percent, while its word was written. A frame marks the word
that was copied, and "copy gate" is how far the model leaned to copying.</small></p>
"""
_MAPS = ("Semantic attention", "Structural attention", "Fused attention")
_LETTER, _GAP, _LEVEL = 8, 14, 17  # Pixels.


def section(number: int, explanation: Explanation) -> str:
    """The part of the page for one text; nothing for a blank one."""
    sentence, headline = explanation.sentence, explanation.headline
    if not sentence.words:
        return ""
    places = [sentence.spans.index(each.span) if each.span else None for each in headline.tokens]
    notes = [f"Text {number}", f"score {headline.score:.2f}"]
    if headline.fallback:
        notes[1] = "no hypothesis passed the checks, so the headline is cut from the source"
    if headline.truncated:
        notes.append("some of the text was left unread")
    source = "".join(
        " " * spaced + _marked(word, "mark" if place in places else None)
        for place, (word, spaced) in enumerate(zip(sentence.words, sentence.spaced, strict=True))
    )
    maps = (
        f'<div class="wide"><h3>{name}</h3>{"".join(_map(explanation, rows, places))}</div>'
        for name, rows in zip(_MAPS, explanation.attentions, strict=True)
        if rows.any()
    )
    return (
        f"<section><small>{' · '.join(notes)}</small><h2>{''.join(_headline(explanation))}</h2>"
        f'<p>{source}</p><h3>Dependency tree</h3><div class="wide">{_tree(sentence, places)}</div>'
        f'<div class="maps">{"".join(maps)}</div></section>\n'
    )


def _marked(text: str, tag: str | None) -> str:
    return f"<{tag}>{escape(text)}</{tag}>" if tag else escape(text)


def _headline(explanation: Explanation) -> Iterator[str]:
    rest = explanation.headline.text
    for token in explanation.headline.tokens:
        space, _, rest = rest.partition(token.text)
        yield escape(space) + _marked(token.text, "mark" if token.copied else "ins")


def _map(explanation: Explanation, weights: Array, places: list[int | None]) -> Iterator[str]:
    yield "<table><thead><tr><th>"
    yield from (f"<th>{escape(token.text)}" for token in explanation.headline.tokens)
    yield "<tbody>"
    for place, word in enumerate(explanation.sentence.words):
        yield f"<tr><th>{escape(word)}"
        for weight, copied in zip(weights[:, place].tolist(), places, strict=True):
            percent = round(100 * weight)
            kinds = ("dark " * (percent > 60) + "from" * (copied == place)).strip()
            yield "<td" + f' class="{kinds}"' * bool(kinds)
            yield f' style="--w:{percent}%">{percent}' if percent else ">"
    yield "<tfoot><tr><th><small>copy gate</small>"
    yield from (f"<td>{share * 100:.0f}" for share in explanation.copying)
    yield "</table>"


def _tree(sentence: Sentence, copied: list[int | None]) -> str:
    """Arcs from each head to its dependents, the shorter ones lower."""
    widths = [
        max(len(word), len(label) * 3 // 4) * _LETTER + _GAP
        for word, label in zip(sentence.words, sentence.labels, strict=True)
    ]
    centres = [end - width // 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    arcs = [(word, head) for word, head in enumerate(sentence.heads) if word != head]
    heights = [0] * len(widths)  # Of the arcs so far, over the gap after each word.
    levels = {}
    for word, head in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        left, right = sorted((word, head))
        levels[word] = max(heights[left:right]) + 1
        heights[left:right] = [levels[word]] * (right - left)
    floor = max(heights) * _LEVEL + 10
    lines, labels = [], []
    for word, head in arcs:
        end, top = centres[word], floor - levels[word] * _LEVEL
        start = centres[head] + (6 if word > head else -6)
        lines.append(f"M{start} {floor}V{top}H{end}V{floor}m-3 -5l3 5l3 -5")
        label = escape(sentence.labels[word])
        labels.append(f'<text class="label" x="{(start + end) // 2}" y="{top + 3}">{label}</text>')
    for place, (text, centre) in enumerate(zip(sentence.words, centres, strict=True)):
        kind = ' class="copied"' * (place in copied)
        labels.append(f'<text{kind} x="{centre}" y="{floor + 15}">{escape(text)}</text>')
    return (
        f'<svg width="{sum(widths)}" height="{floor + 22}" role="img" aria-label="Dependency tree">'
        f'<path d="{"".join(lines)}"/>{"".join(labels)}</svg>'
    )
