#!/usr/bin/env bash
# Rebuild the built-in parser and model: recipes/build_model.sh DATA WORK
# docs/built-in-model.md describes the files in DATA and what must be installed.
set -euo pipefail
data=$1 work=$2
root=$(dirname "$0")/..

if [ ! -d "$work/parser" ]; then
  python "$root/recipes/train_parser.py" "$data/text/news_paragraphs.jsonl.gz" \
    "$data"/train/{ap_2004,ag_news,bbc_2005,allsides,reuters_1987,compression_cased}.jsonl.gz \
    --dev "$data/dev/natural.jsonl.gz" --out "$work/parser"
fi

related=()
for name in compression_lower compression_cased reuters_1987 allsides bbc_2005; do
  related+=(--related "$data/train/$name.jsonl.gz")
done
train() {
  sba-train "$data"/train/{gigaword,gigaword_cased,ap_2004,ag_news}.jsonl.gz "${related[@]}" \
    --dev "$data/dev/gigaword.jsonl.gz" --dev "$data/dev/natural.jsonl.gz" \
    --batch-size 96 --threads 1 "$@"
}
fresh=(--parser "$work/parser" --vectors en_core_web_lg)
train --out "$work/large" "${fresh[@]}" --size large --output-words 4000
train --out "$work/small" "${fresh[@]}" --epochs 18 --learning-rate 0.003
train --out "$work/run" --init "$work/small/best.pt" --teacher "$work/large/best.pt" \
  --max-steps 8000 --dropout 0.1 --validate-every 500

cp "$work/run/best.pt" "$root/checkpoints/built_in.pt"
sba-export "$root/checkpoints/built_in.pt" --out "$root/runtime/sba_runtime/built_in.sba" --force
