version: 1
models:
  arab-plane-1.0:
    url: "http://models.example/release/plane/arab-plane-1.0-fp32.zip"
    sha256: d6e5f40c472f2a10c63ad83fad41a3587f16691836eae6f72698f8568f5741f2
    size: 493755
    filename: arab-plane-1.0-fp32.zip
    scripts:
      - Arab
      - Arab
    precision: fp32
    task: diacritization
    license: BSD-3-Clause
    metrics:
      - name: der
        value: 1.3058
        protocol: "this zip, greedy decoding, 600 test rows; in percent, corpus-level, over characters with their marks, by position"
        source: "README.md#results"
        graphs_sha256:
          plane.onnx: "f793fc57ac5761e63120916dd680ecc35d38b68f04486b0f8144a75a1a6f1c26"
          classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
        k_passes: 2
    parity:
      samples: 600
      cer_delta: 0.0000
      der_delta: 0.0000
      k_passes: 2
      graphs_sha256:
        plane.onnx: "f793fc57ac5761e63120916dd680ecc35d38b68f04486b0f8144a75a1a6f1c26"
        classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
    indexed_by: imf
    weights_sha256: d0fce5ae18a4027dca62401f0dc6abf7732826837f58882b48b7ead474db02cf
    kind: plane
  arab-plane-1.0-fp16:
    url: "http://models.example/release/plane/arab-plane-1.0-fp16.zip"
    sha256: "8f8cccc7e9adeddf82734553d0921e5a0d85b58d34bfbe1a577e7db211bb8f07"
    size: 258097
    filename: arab-plane-1.0-fp16.zip
    scripts:
      - Arab
      - Arab
    precision: fp16
    task: diacritization
    license: BSD-3-Clause
    metrics:
      - name: der
        value: 1.3058
        protocol: "this zip, greedy decoding, 600 test rows; in percent, corpus-level, over characters with their marks, by position"
        source: "README.md#results"
        graphs_sha256:
          plane.onnx: "1e9ba4e902c1bca807e5044674cea3a6378a0c6be94d0f9dc940f6775d8e5a7d"
          classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
        k_passes: 2
    parity:
      samples: 600
      cer_delta: 0.0000
      der_delta: 0.0000
      k_passes: 2
      graphs_sha256:
        plane.onnx: "1e9ba4e902c1bca807e5044674cea3a6378a0c6be94d0f9dc940f6775d8e5a7d"
        classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
    indexed_by: imf
    weights_sha256: d0fce5ae18a4027dca62401f0dc6abf7732826837f58882b48b7ead474db02cf
    kind: plane
  arab-plane-1.0-int8:
    url: "http://models.example/release/plane/arab-plane-1.0-int8.zip"
    sha256: cf2f94a51ba5b89469309d1aab75efc7d6e796d28e25f8b04cf72d71e852f8d4
    size: 207809
    filename: arab-plane-1.0-int8.zip
    scripts:
      - Arab
      - Arab
    precision: int8
    task: diacritization
    license: BSD-3-Clause
    metrics:
      - name: der
        value: 1.3058
        protocol: "this zip, greedy decoding, 600 test rows; in percent, corpus-level, over characters with their marks, by position"
        source: "README.md#results"
        graphs_sha256:
          plane.onnx: "41934380ead0983bd338a316b10aaa676b41783fde309879f1aadf7e38016fd9"
          classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
        k_passes: 2
    parity:
      samples: 600
      cer_delta: 0.0000
      der_delta: 0.0000
      k_passes: 2
      graphs_sha256:
        plane.onnx: "41934380ead0983bd338a316b10aaa676b41783fde309879f1aadf7e38016fd9"
        classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
    indexed_by: imf
    weights_sha256: d0fce5ae18a4027dca62401f0dc6abf7732826837f58882b48b7ead474db02cf
    kind: plane
  arab-plane-1.0-int4:
    url: "http://models.example/release/plane/arab-plane-1.0-int4.zip"
    sha256: "38c98decdc987de509d6d1c6742b277dea6ff660e5cbcc6ab6ad33132aed0fd8"
    size: 183144
    filename: arab-plane-1.0-int4.zip
    scripts:
      - Arab
      - Arab
    precision: int4
    task: diacritization
    license: BSD-3-Clause
    metrics:
      - name: der
        value: 1.3058
        protocol: "this zip, greedy decoding, 600 test rows; in percent, corpus-level, over characters with their marks, by position"
        source: "README.md#results"
        graphs_sha256:
          plane.onnx: "6eb358303ad38451fe9aab8766bddd11dff3679a0e2f5d5394b98067afebd23d"
          classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
        k_passes: 2
    parity:
      samples: 600
      cer_delta: 0.0000
      der_delta: 0.0000
      k_passes: 2
      graphs_sha256:
        plane.onnx: "6eb358303ad38451fe9aab8766bddd11dff3679a0e2f5d5394b98067afebd23d"
        classes.json: "081099a3220d79f5f1c6434f6f0e2d9be039eaf37080edf80076595e81e8b662"
    indexed_by: imf
    weights_sha256: d0fce5ae18a4027dca62401f0dc6abf7732826837f58882b48b7ead474db02cf
    kind: plane
  upper-1.0:
    url: "http://models.example/release/upper/upper-1.0-fp32.zip"
    sha256: "541229a46ccd0691620aa32cd8acccc6b7ce314265b614a322dba0245dcd013e"
    size: 272779
    filename: upper-1.0-fp32.zip
    scripts:
      - Latn
      - Latn
    precision: fp32
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, corpus-level, over code points"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "a1847d27edb7c78fb4305770580cdcd19ff1b6d689f7eb8be9fe6304e7921a56"
          decoder.onnx: "cae41566368fdc50a4f1e00da3dd8c874b2b776a532c60dc5b5d9f7ccc88ca5e"
          decoder-kv.onnx: "b29be821334100c9d696fb4da12e3db148a3bb92cce07467564e76759b1e164a"
      - name: exact_match
        value: 100.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, row-mean, over whole rows"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "a1847d27edb7c78fb4305770580cdcd19ff1b6d689f7eb8be9fe6304e7921a56"
          decoder.onnx: "cae41566368fdc50a4f1e00da3dd8c874b2b776a532c60dc5b5d9f7ccc88ca5e"
          decoder-kv.onnx: "b29be821334100c9d696fb4da12e3db148a3bb92cce07467564e76759b1e164a"
    parity:
      samples: 500
      cer_delta: 0.0000
      graphs_sha256:
        encoder.onnx: "a1847d27edb7c78fb4305770580cdcd19ff1b6d689f7eb8be9fe6304e7921a56"
        decoder.onnx: "cae41566368fdc50a4f1e00da3dd8c874b2b776a532c60dc5b5d9f7ccc88ca5e"
        decoder-kv.onnx: "b29be821334100c9d696fb4da12e3db148a3bb92cce07467564e76759b1e164a"
    indexed_by: imf
    weights_sha256: "0455c6d9be7b8639eb65e551798412a4cd8a45ea6402ba71f2b66bb76ef17fa6"
  upper-1.0-fp16:
    url: "http://models.example/release/upper/upper-1.0-fp16.zip"
    sha256: "4661321f694ed79b5bab2d4adb473be09487b1714a1dd14d0ab0af9bccc54e35"
    size: 152231
    filename: upper-1.0-fp16.zip
    scripts:
      - Latn
      - Latn
    precision: fp16
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, corpus-level, over code points"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "498ca8656a3d138e84afacbc0e373fc69868165f2eb44369963eb97215e4a3b8"
          decoder.onnx: "e8f90ef9b353ba4efee19ce29c1ea6ea0168110805f9b21bba2a74ac7c8acf5c"
          decoder-kv.onnx: "1eb6536c22e47203b724476f5abeff2ea6f1bac48fe6e293c773652b86296f4b"
      - name: exact_match
        value: 100.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, row-mean, over whole rows"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "498ca8656a3d138e84afacbc0e373fc69868165f2eb44369963eb97215e4a3b8"
          decoder.onnx: "e8f90ef9b353ba4efee19ce29c1ea6ea0168110805f9b21bba2a74ac7c8acf5c"
          decoder-kv.onnx: "1eb6536c22e47203b724476f5abeff2ea6f1bac48fe6e293c773652b86296f4b"
    parity:
      samples: 500
      cer_delta: 0.0000
      graphs_sha256:
        encoder.onnx: "498ca8656a3d138e84afacbc0e373fc69868165f2eb44369963eb97215e4a3b8"
        decoder.onnx: "e8f90ef9b353ba4efee19ce29c1ea6ea0168110805f9b21bba2a74ac7c8acf5c"
        decoder-kv.onnx: "1eb6536c22e47203b724476f5abeff2ea6f1bac48fe6e293c773652b86296f4b"
    indexed_by: imf
    weights_sha256: "0455c6d9be7b8639eb65e551798412a4cd8a45ea6402ba71f2b66bb76ef17fa6"
  upper-1.0-int8:
    url: "http://models.example/release/upper/upper-1.0-int8.zip"
    sha256: "026082377c738163a1f5d0a1d4e358f90e7bb3c4bb93399602680461879f53db"
    size: 201183
    filename: upper-1.0-int8.zip
    scripts:
      - Latn
      - Latn
    precision: int8
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, corpus-level, over code points"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "7274a6af6aa2e0194cbd44614f037cbe2dfad4b6b91ed824e124a34ab9e780ba"
          decoder.onnx: "72ea3a49999464c5c75a2c5adee9655fe289420baa07d8d5137730936e432df8"
          decoder-kv.onnx: "237d4897ad9ddbe54128937dc73866bb85ac1a0aaea759f415ab4be6692860ab"
      - name: exact_match
        value: 100.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, row-mean, over whole rows"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "7274a6af6aa2e0194cbd44614f037cbe2dfad4b6b91ed824e124a34ab9e780ba"
          decoder.onnx: "72ea3a49999464c5c75a2c5adee9655fe289420baa07d8d5137730936e432df8"
          decoder-kv.onnx: "237d4897ad9ddbe54128937dc73866bb85ac1a0aaea759f415ab4be6692860ab"
    parity:
      samples: 500
      cer_delta: 0.0000
      graphs_sha256:
        encoder.onnx: "7274a6af6aa2e0194cbd44614f037cbe2dfad4b6b91ed824e124a34ab9e780ba"
        decoder.onnx: "72ea3a49999464c5c75a2c5adee9655fe289420baa07d8d5137730936e432df8"
        decoder-kv.onnx: "237d4897ad9ddbe54128937dc73866bb85ac1a0aaea759f415ab4be6692860ab"
    indexed_by: imf
    weights_sha256: "0455c6d9be7b8639eb65e551798412a4cd8a45ea6402ba71f2b66bb76ef17fa6"
  upper-1.0-int4:
    url: "http://models.example/release/upper/upper-1.0-int4.zip"
    sha256: "28ca5beb03086a856f858dcb5abbec02d36d896a7dc6c86a414f10c899570368"
    size: 195848
    filename: upper-1.0-int4.zip
    scripts:
      - Latn
      - Latn
    precision: int4
    task: translit
    license: BSD-3-Clause
    metrics:
      - name: cer
        value: 0.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, corpus-level, over code points"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "967b8dbdbec4b5fc4adb8d9028630c0b4567b7923f154bc59f0510d627357bb0"
          decoder.onnx: "ccf451eda68add1756e9c9a0f05aafef1fcb305d016dca035688816a18924dde"
          decoder-kv.onnx: "5ee9425a040fb4d64cca036f9ddc554d2c1bd92ee4acb36ca3d6e25962f34457"
      - name: exact_match
        value: 100.0000
        protocol: "this zip, greedy decoding, 500 test rows; in percent, row-mean, over whole rows"
        source: "README.md#results"
        graphs_sha256:
          encoder.onnx: "967b8dbdbec4b5fc4adb8d9028630c0b4567b7923f154bc59f0510d627357bb0"
          decoder.onnx: "ccf451eda68add1756e9c9a0f05aafef1fcb305d016dca035688816a18924dde"
          decoder-kv.onnx: "5ee9425a040fb4d64cca036f9ddc554d2c1bd92ee4acb36ca3d6e25962f34457"
    parity:
      samples: 500
      cer_delta: 0.0000
      graphs_sha256:
        encoder.onnx: "967b8dbdbec4b5fc4adb8d9028630c0b4567b7923f154bc59f0510d627357bb0"
        decoder.onnx: "ccf451eda68add1756e9c9a0f05aafef1fcb305d016dca035688816a18924dde"
        decoder-kv.onnx: "5ee9425a040fb4d64cca036f9ddc554d2c1bd92ee4acb36ca3d6e25962f34457"
    indexed_by: imf
    weights_sha256: "0455c6d9be7b8639eb65e551798412a4cd8a45ea6402ba71f2b66bb76ef17fa6"
