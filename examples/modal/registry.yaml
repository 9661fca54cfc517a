# An example. Point the paths at your own volumes, and fill in each metadata file.
models:
  khm-latn:
    checkpoint: /checkpoints/khm-latn/best
    metadata: khm-latn.yaml
    test_data: /data/khm-latn/test.jsonl
    probes: [{input: រោក, output: rok}]
  urd-g2p:
    checkpoint: /checkpoints/urd-g2p/best
    metadata: urd-g2p.yaml
    test_data: /data/urd-g2p/test.jsonl
  urd-diac:
    checkpoint: /checkpoints/urd-diac/best
    metadata: urd-diac.yaml
    test_data: /data/urd-diac/test.jsonl
    max_len: auto
