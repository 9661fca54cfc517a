# The oldest ONNX Runtime that IMF v1 supports.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.7
  - onnxruntime=1.12.1
  - numpy=1.21
