"""imf beside the usual tools, in one run. See docs/performance.md."""
