"""imf beside the usual tools, in one run. See docs/reference/performance.md."""

import sys

# pip installs this package with OpenVINO and NNCF, which send no telemetry if they cannot import
# it.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
