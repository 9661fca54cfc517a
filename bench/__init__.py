"""imf beside the usual tools, in one run. See docs/performance.md."""

import sys

# pip installs this with OpenVINO and NNCF. Both send nothing when they cannot import it.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
