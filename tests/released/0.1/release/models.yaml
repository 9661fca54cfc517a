version: 1
models:
  upper-1.0:
    url: "http://models.example/release/upper/upper-1.0-fp32.zip"
    sha256: "51e6b1c1ba77191c30245eb9774f1c5924d5ebd57a211ecf13ce9a4e4ecd8038"
    size: 269759
    filename: upper-1.0-fp32.zip
    scripts:
      source: Latn
      target: Latn
    precision: fp32
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; 100 times the mean of per-row code-point CER"
        source: "README.md#results"
    parity:
      samples: 500
      cer_delta: 0.0000
    indexed_by: imf
  upper-1.0-fp16:
    url: "http://models.example/release/upper/upper-1.0-fp16.zip"
    sha256: f6428941f8358f002fdb3708b030a5c732d41c192cfae2b08f36021c669e2173
    size: 149211
    filename: upper-1.0-fp16.zip
    scripts:
      source: Latn
      target: Latn
    precision: fp16
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; 100 times the mean of per-row code-point CER"
        source: "README.md#results"
    parity:
      samples: 500
      cer_delta: 0.0000
    indexed_by: imf
  upper-1.0-int8:
    url: "http://models.example/release/upper/upper-1.0-int8.zip"
    sha256: d47b8bee1b6594b1506a5f0d031aec40bc75d31a75c4ad8b03782737f9fea50d
    size: 196902
    filename: upper-1.0-int8.zip
    scripts:
      source: Latn
      target: Latn
    precision: int8
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; 100 times the mean of per-row code-point CER"
        source: "README.md#results"
    parity:
      samples: 500
      cer_delta: 0.0000
    indexed_by: imf
  upper-1.0-int4:
    url: "http://models.example/release/upper/upper-1.0-int4.zip"
    sha256: bb809b88ffc096c3c945205f0731b9c2808d5ac43531bb02c828bd0561c23977
    size: 191302
    filename: upper-1.0-int4.zip
    scripts:
      source: Latn
      target: Latn
    precision: int4
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; 100 times the mean of per-row code-point CER"
        source: "README.md#results"
    parity:
      samples: 500
      cer_delta: 0.0000
    indexed_by: imf
