name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, sanitize, sanitize SANITIZERS=thread, demo]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make ${{ matrix.target }}

  export-fixture:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make build
      - name: Export the fixture, and check that every zip and decoder gives the same tokens
        run: |
          imf=build/bin/imf
          $imf fixture --out fixture --seed 42
          $imf export fixture --out zips --id fixture-1.0
          $imf run zips/fixture-1.0-fp32.zip --max-len 16 he hello abc world > expected.txt
          for zip in zips/*.zip; do
            $imf validate "$zip"
            for decoder in kv plain; do
              $imf run "$zip" --decoder "$decoder" --max-len 16 he hello abc world | cmp - expected.txt
            done
          done
      - uses: actions/upload-artifact@v4
        with:
          name: fixture-zips
          path: zips
