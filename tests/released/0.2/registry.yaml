models:
  upper:
    checkpoint: checkpoint
    metadata: metadata.yaml
    test_data: [test.tsv]
    precisions: [fp32, fp16, int8, int4]
    probes: [{input: bad, output: BAD}, {input: face}]
    readme:
    revision:
    subfolder:
    base:
    head: auto
    start_token: 0
    input_eos: true
    prefix:
    assume_bytes: false
    any_past_shape: false
    format: table
    encoding: utf-8
    separator: tab
    header: true
    quotes: true
    input_column: input
    target_column: target
    target_separator: "|"
    limit: 500
    max_len: auto
    convention: corpus-level
    metrics: [cer, exact_match]
    mismatch_max: 5
    cer_max: 5
    wer_max: 10
    per_max: 5
    der_max: 5
    exact_match_min: 90
  plane:
    checkpoint: plane/model.pt
    base: plane/backbone
    metadata: plane/metadata.yaml
    test_data: plane/test.jsonl
    precisions: [fp32, fp16, int8, int4]
    passes: 2
    probes: [{input: سنش الجاقس, output: سَنَشَ الْجَاقِسُ}]
    sadeed_der_max: 10
    sadeed_der_no_endings_max: 10
  ungated:
    checkpoint: checkpoint
    metadata: ungated.yaml
    precisions: [fp16]
    any_past_shape: true
    prefix: b
    probes: [{input: ad, output: BAD}]
