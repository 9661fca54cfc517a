# PyTorch with transformers 4, the oracle of most tests, and the published Python runtime.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.8.0
  - transformers=4.57.6
  - peft=0.18.1
  - onnx=1.20.0
  - onnxruntime=1.24.2=*cpu*
  - pandas=3.0.6
  - datasets=5.0.1
  - ipykernel=7.2.0
  - prometheus_client=0.26.0
  - pytest=9.1.1
  - pytest-xdist=3.8
  - pyyaml=6.0.3
  - pip
  - pip:
      - secryst==0.2.2
