#!/usr/bin/env bash
# Rebuild the built-in parser and model: recipes/build_model.sh DATA WORK
# docs/built-in-model.md describes the files in DATA and what must be installed.
set -euo pipefail
data=$1 work=$2
root=$(dirname "$0")/..
main=("$data"/train/{gigaword,gigaword_cased,ap_2004,ag_news}.jsonl.gz)
compressions=$data/train/compression_lower.jsonl.gz
others=("$data"/train/{compression_cased,reuters_1987,allsides,bbc_2005}.jsonl.gz)
paragraphs=$data/text/news_paragraphs.jsonl.gz
written=$work/written.jsonl
mkdir -p "$work"

if [ ! -d "$work/parser" ]; then
  python "$root/recipes/train_parser.py" "$paragraphs" \
    "$data"/train/{ap_2004,ag_news,bbc_2005,allsides,reuters_1987,compression_cased}.jsonl.gz \
    --dev "$data/dev/natural.jsonl.gz" --out "$work/parser"
fi
if [ ! -f "$written" ]; then
  python "$root/recipes/write_headlines.py" "$compressions" "${others[@]}" "$paragraphs" \
    "${main[@]/#/--like=}" --count 134000 --out "$written"
fi
head -n 46000 "$written" > "$work/closest.jsonl"

train() {
  sba-train "${main[@]}" --out "$work/$1" --patience 0 "${@:2}" \
    --dev "$data/dev/gigaword.jsonl.gz" --dev "$data/dev/natural.jsonl.gz" --threads 1
}
average() { python "$root/recipes/average.py" "$@"; }

# A large network teaches a small one.
related=("${others[@]/#/--related=}" --batch-size 96)
fresh=(--related "$compressions" "${related[@]}" --parser "$work/parser" --vectors en_core_web_lg)
train large "${fresh[@]}" --size large --output-words 4000 --epochs 6
train small "${fresh[@]}" --max-steps 25000 --learning-rate 0.003
same=(--input-words 24000 --output-words 1024 --learning-rate 0.002)
train taught --related "$compressions" "${related[@]}" "${same[@]}" --init "$work/small/best.pt" \
  --teacher "$work/large/best.pt" --max-steps 8000 --dropout 0.1 --validate-every 500

# The model-labelled headlines take the compressions' place, and their style tag.
train widened --related "$written" "${related[@]}" "${same[@]}" --init "$work/taught/best.pt" \
  --max-steps 21000 --dropout 0.15
average "$work/widened/last.pt" "$work/taught/best.pt" --out "$work/start.pt"

risk=(--init "$work/start.pt" --minimize-risk --max-steps 4000 --batch-size 32
  --learning-rate 0.001 --dropout 0.1 --validate-every 1000)
train risk "${risk[@]}"
train risk_widened "$work/closest.jsonl" "${risk[@]}" --seed 1
average "$work"/{risk,risk_widened}/last.pt "$work/start.pt" --out "$root/checkpoints/built_in.pt"
sba-export "$root/checkpoints/built_in.pt" --out "$root/runtime/sba_runtime/built_in.sba" --force
