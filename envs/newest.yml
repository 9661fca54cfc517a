# The newest libraries that write checkpoints, for the forms that only they have.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.8.0
  - pip
  - pip:
      - transformers==5.27.1
      - peft==0.22.0
      - omegaconf==2.3.0
