# The baselines and contenders of the benchmarks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.8.0
  - transformers=4.57.6
  - onnx=1.20.0
  - onnxruntime=1.24.2=*cpu*
  - matplotlib-base
  - pip
  - pip:
      - ctranslate2==4.9.4
      - optimum-onnx==0.1.0
