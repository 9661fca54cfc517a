"""An emulator shows only the paths that a test takes. This looks at them all."""

import platform
import re

import pytest
from support import IMF, ROOT, run


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this is not an x86 machine")
def test_only_code_that_is_chosen_at_run_time_needs_avx():
    objdump = [ROOT / ".envs/build/bin/objdump", "--disassemble", "--no-show-raw-insn"]
    code = run(*objdump, ROOT / "build/lib/libimf.so", IMF).stdout
    functions = re.findall(r"^\w+ <(.*)>:\n((?:.+\n)+)", code, re.M)
    needing = {
        name for name, body in functions if re.search(r"\t(v[a-z]{3,}|[a-z]+x %|popcnt)", body)
    }
    assert len(needing) > 100
    assert not [name for name in needing if not re.search("N_AVX[23]|with_avx2|EigenAvx2", name)]
