# The race's OpenVINO, whose Optimum is newer than optimum-onnx allows.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.8.0  # It still has jit.trace.
  - torchvision=*=cpu*
  - transformers=4.57.6
  - pip
  - pip:
      - optimum-intel==2.2.0
      - openvino==2026.4.1
      - nncf==3.4.0
