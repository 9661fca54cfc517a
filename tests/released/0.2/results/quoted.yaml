id: upper-1.0
metrics:
  - {name: cer, value: 1.5}
