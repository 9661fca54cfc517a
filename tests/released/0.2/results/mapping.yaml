upper-1.0:
  repo: team/models
  ref: main
  path: RESULTS.md
  anchor: capitals
  metadata: results/quoted.yaml
  tables:
    - {row: Upper, column: CER, as: cer}
