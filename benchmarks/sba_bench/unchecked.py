"""What a network writes before the runtime's checks and fallback, for comparing networks."""

from collections.abc import Iterator, Sequence

from sba_runtime.features import encode
from sba_runtime.options import Options
from sba_runtime.pipeline import Pipeline
from sba_runtime.search import BATCH_SIZE, search_batch


def best_hypotheses(pipeline: Pipeline, texts: Sequence[str], options: Options) -> Iterator[str]:
    """The search's best hypothesis for each text, or nothing where it has none."""
    for first in range(0, len(texts), BATCH_SIZE):
        parsed = pipeline.parser.parse(texts[first : first + BATCH_SIZE])
        found = dict.fromkeys(range(len(parsed)), "")
        if rows := [row for row, sentence in enumerate(parsed) if sentence.words]:
            sentences = [parsed[row] for row in rows]
            sources = [encode(sentence, pipeline.vocabulary) for sentence in sentences]
            searched = search_batch(pipeline.engine, pipeline.rules, sentences, sources, options)
            for row, source, candidates in zip(rows, sources, searched, strict=True):
                ids, _ = next(candidates, ([], 0.0))
                found[row] = pipeline.renderer.render(ids, parsed[row], source.copy_ids).text
        yield from found.values()
