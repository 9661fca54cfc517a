# The linters, and the headers that clang-tidy needs for the Python module.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0  # For its built-in headers.
  - actionlint=1.7.12
  - python=3.12
  - nanobind=2.12.0
  - ruff=0.16.9
  - mypy=1.20.0
