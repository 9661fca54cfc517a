# Every command and flag of release 0.1. It runs in a copy of this folder.
set -eu
zip=release/upper/upper-1.0-fp32.zip
source="--head untied --start-token 0"
gate="--test-data test.tsv --format table --input-column 1 --target-column target --limit 500"

imf export checkpoint $source --out zips --metadata metadata.yaml --readme test.tsv \
  --precision fp32,int8 --compress store --id mine-2.0 --task g2p --source-script Latn \
  --target IPA --license MIT --trained-from nothing $gate --max-len 8 --report export.html \
  --threads 1 | grep -o '[^ ]*: OK.*'
imf validate zips/mine-2.0-int8.zip --strict --json
imf inspect checkpoint --revision "" --base "" $source --no-input-eos --json | grep -o '"family.*"start_token":0'
imf export checkpoint --no-input-eos --out other --id other-1.0 --precision fp16 >/dev/null
imf parity other/other-1.0-fp16.zip --checkpoint checkpoint $source --no-input-eos $gate \
  --max-len 8 --report parity.html --json --threads 2 | grep -o '"passed":[a-z]*'
imf info $zip --json | grep -o '"weights_sha256":"[0-9a-f]*"' | uniq
imf info $zip | sed '/^sha256:/,$d' >reused.yaml
imf pack --source $zip --metadata reused.yaml --out packed.zip --readme test.tsv --compress deflate
imf validate packed.zip
imf run packed.zip bad jig --max-len auto --beam 2 --batch-size 1 --decoder plain --threads 1 --stats
imf run $zip 'bad cafe' --window 4
imf run $zip head --n-best 2 --json | grep -o '^{"input":"head","tokens":[^]]*],"output":"HEAD"'
imf run $zip --input test.tsv --format table --input-column input | tail -n 2
imf golden $zip --inputs test.tsv --format table --input-column 1 --out golden.jsonl --max-len 8 \
  --threads 1
imf build registry.yaml --out built --model upper --dry-run --json --threads 1 | grep -o 'would-build'
imf index release --base-url "file://$PWD/release"
SECRYST_CACHE=cache imf run upper-1.0-int8 dig --index release/models.yaml
imf fixture --out fixture --seed 7 --shape tiny
sha256sum fixture/model.safetensors
