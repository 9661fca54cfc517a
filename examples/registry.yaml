# imf build examples/registry.yaml --out release
models:
  cyrl-grek-latn:
    checkpoint: cyrl-grek-latn/checkpoint
    metadata: cyrl-grek-latn/metadata.yaml
    test_data: cyrl-grek-latn/test.jsonl
    cer_max: 1
    probes:
      - {input: Москва, output: Moskva}
      - {input: Αθήνα, output: Athina}
