# The official programs through which `imf publish` uploads. The tests point them at loopback servers.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gh=2.102.0
  - python=3.12
  - markdown-it-py=4  # It renders the notes and the cards, as a reader would see them.
  - pip
  - pip:
      - huggingface_hub==2.9.0
