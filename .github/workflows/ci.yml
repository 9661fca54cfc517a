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
        target: [lint, lint-js, libcxx, test, sanitize, sanitize SANITIZERS=thread, demo]
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: make ${{ matrix.target }}

  debian:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    container: debian:13  # RuboCop, the Arm libraries and the x86 emulator are Debian's.
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [lint-ruby, test-arm, test-old-x86]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make python3
      - uses: actions/checkout@v7
      - run: make ${{ matrix.target }}

  package:
    name: package on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: make unit-tests demo archive wheel gem PYTHON=.envs/package/bin/python
      - name: Install the wheel, and test its module
        run: |
          .envs/package/bin/python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl pytest ipykernel
          "$RUNNER_TEMP/venv/bin/pytest" --noconftest tests/python/module/*_checks.py
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.os }}
          path: dist

  export-fixture:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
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
      - uses: actions/upload-artifact@v7
        with:
          name: fixture-zips
          path: zips
