models:
  upper:
    checkpoint: checkpoint
    metadata: metadata.yaml
    test_data: test.tsv
    precisions: [fp32, fp16, int8, int4]
    probes: [{input: bad, output: BAD}, {input: face}]
    readme:
    revision:
    base:
    head: auto
    start_token: 0
    input_eos: true
    input_column: input
    target_column: target
    limit: 500
    max_len: auto
