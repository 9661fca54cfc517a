# Every command and flag of release 0.2. It runs in a copy of this folder.
set -eu -o pipefail
zip=release/upper/upper-1.0-fp32.zip
int8=release/upper/upper-1.0-int8.zip
plane=release/plane/arab-plane-1.0-fp32.zip
source="--head untied --start-token 0 --assume-bytes"
table="--format table --encoding utf-8 --separator tab --input-column 1 --no-quotes"
data="--test-data test.tsv $table --target-column target --target-separator | --limit 500"
limits="--convention corpus-level --cer-max 5 --wer-max 10 --per-max 5 --der-max 5 --exact-match-min 90"
export SECRYST_CACHE=fresh-cache

# Exporting.
imf export checkpoint $source --out zips --metadata metadata.yaml --readme test.tsv \
  --precision fp32,int8 --compress store --any-past-shape --id mine-2.0 --task g2p \
  --source-script Latn --target IPA --license MIT --trained-from nothing $data $limits \
  --mismatch-max 5 --metrics cer,exact_match --max-len 8 --report export.html --threads 1 |
  grep -o '[^ ]*: OK'
imf validate zips/mine-2.0-int8.zip --strict --json | grep -o '"ok":[a-z]*\|"errors":[^]]*]'
imf export plane/model.pt --base plane/backbone --metadata plane/metadata.yaml --passes 3 \
  --out zips --precision int8 --test-data plane/test.jsonl --limit 520 --sadeed-der-max 10 \
  --sadeed-der-no-endings-max 10 --threads 1 | grep -o '[^ ]*: OK'
imf info zips/arab-plane-1.0-int8.zip | grep '^kind:\|^k_passes:'
imf export $zip --out again --precision fp16 >/dev/null
imf run again/upper-1.0-fp16.zip bad --engine native
imf export . --subfolder checkpoint --prefix b --out tagged --id tagged-1.0 --precision fp32 >/dev/null
imf run tagged/tagged-1.0-fp32.zip ad
imf inspect checkpoint --revision "" --base "" $source --no-input-eos --json |
  grep -o '"\(kind\|family\|head\)":"[a-z0-9]*"' | sort
imf inspect plane/model.pt --base plane/backbone --json | grep -o '"kind":"[a-z]*"'
imf info $zip --json | grep -o '"weights_sha256":"[0-9a-f]*"' | sort -u
imf info $zip | sed '/^sha256:/,$d' >reused.yaml
imf pack --source $zip --metadata reused.yaml --out packed.zip --readme test.tsv --compress deflate
imf validate packed.zip
imf fixture --out fixture --seed 7 --shape tiny
sha256sum fixture/model.safetensors

# Running.
imf run packed.zip bad jig --max-len auto --beam 2 --batch-size 1 --decoder plain --threads 1 --stats
imf run $zip bad jig --engine native --no-draft --valid-utf8 --normalize nfc --loop-guard
imf run $int8 bad --engine onnx --decoder kv
imf run $zip 'bad cafe' --window 4
imf run $zip ad --prefix b
imf run $zip bad --keep-letters
imf run $zip head --max-len 2
imf run $zip head --n-best 2 | cut -f 1
imf run $zip head --json | grep -o '"input":"[^"]*"\|"tokens":[^]]*]\|"output":"[^"]*"\|"truncated":[a-z]*'
printf 'dig\nface\n' | imf run $zip
imf run $zip --input test.tsv $table --out outputs.txt
tail -n 2 outputs.txt
printf '1;bad\n2;jig\n' >words.csv
imf run $zip --input words.csv --no-header --separator ';' --input-column 2 --append-column upper
imf run $plane 'سنش الجاقس'
imf run $plane 'سُنش الجاقس' --keep-marks --engine onnx
imf run $plane --input plane/sentences.tsv --input-column input

# Proving.
imf parity $int8 --checkpoint checkpoint $source $data --max-len 8 --shard 1/2 >/dev/null
imf parity $int8 --checkpoint checkpoint $source $data $limits --max-len 8 --mismatch-max 5 \
  --metrics cer --report parity.html --json --threads 2 | grep -o '"passed":[a-z]*'
imf parity $int8 --reference $zip $data --check-only --json | grep -o '"passed":[a-z]*'
imf eval $zip $int8 $data $limits --max-len 8 --window 100 --prefix '' --normalize nfd --valid-utf8 \
  --loop-guard --beam 1 --batch-size 4 --no-draft --engine auto --decoder kv --threads 1 \
  --report scores.html --json | grep -o '"samples":[0-9]*\|"passed":[a-z]*'
imf eval $plane --test-data plane/sentences.tsv --keep-marks --sadeed-der-max 0 \
  --sadeed-der-no-endings-max 0 --json | grep -o '"passed":[a-z]*'
imf eval $zip --test-data test.tsv --limit 5 --keep-letters --cer-max 1 >/dev/null || echo "exit $?"
imf eval --predictions outputs.txt --prediction-format table --prediction-column 1 \
  --prediction-encoding utf-8 --prediction-separator tab --no-prediction-header \
  --no-prediction-quotes --test-data test.tsv --cer-max 5 --json | grep -o '"passed":[a-z]*'
imf metrics --mapping results/mapping.yaml --base-url "file://$PWD/results" >/dev/null
imf golden $zip --inputs words.csv --no-header --separator ';' --input-column 2 --out golden.jsonl \
  --max-len 8 --loop-guard --threads 1
cat golden.jsonl
imf conformance $zip --inputs test.tsv $table --limit 3 --id other-1.0 --out vectors.json --threads 1 >/dev/null
grep -o '"\(model\|mode\|src\|out\)": "[^"]*"' vectors.json
imf conformance $int8 --check vectors.json >/dev/null

# Releasing.
imf build registry.yaml --out built --model upper --dry-run --json --threads 1 | grep -o 'would-build'
imf build registry.yaml --out built --model upper --shard 1/2 --json | grep -o 'share-stored'
imf index release --base-url "file://$PWD/release"
imf run upper-1.0-int8 dig --index release/models.yaml

# Serving.
echo secret >key.txt
mkfifo served
imf serve upper-1.0 $plane --host 127.0.0.1 --port 0 --key-file key.txt --engine auto --decoder auto \
  --index release/models.yaml --threads 1 >served &
server=$!
trap 'kill $server' EXIT
exec 3<served
read -r address <&3
body='{"model": "upper-1.0", "input": "bad"}'
exec 4<>"/dev/tcp/127.0.0.1/${address##*:}"
printf 'POST /infer HTTP/1.1\r\nHost: localhost\r\nX-API-Key: secret\r\nConnection: close\r\n' >&4
printf 'Content-Length: %d\r\n\r\n%s' ${#body} "$body" >&4
grep -o '"output":"[^"]*"' <&4
trap - EXIT
kill $server
wait $server
