"""The runtime's own reader of zips, on those that other tools write."""

import ctypes
import io
import zipfile

import pytest
from support import ROOT

TEXT, ANSWER = "Москва, 1961".encode(), "Moskva, 1961"
INPUT_ERROR, FOREIGN_ZIP = 2, 3
Pointer = ctypes.c_void_p
Read = ctypes.CFUNCTYPE(ctypes.c_ssize_t, Pointer, Pointer, ctypes.c_size_t)


def answer(data, as_stream):
    """The status, and the answer or the error."""
    library = ctypes.CDLL(ROOT / "build/lib/libimf_runtime.so")
    library.imf_context_new.restype = Pointer
    library.imf_result.restype = library.imf_error.restype = ctypes.c_char_p
    context, model, source = Pointer(library.imf_context_new()), Pointer(), io.BytesIO(data)

    @Read
    def read(user, buffer, size):
        return source.readinto((ctypes.c_char * size).from_address(buffer))

    if as_stream:
        status = library.imf_open_stream(context, read, None, None, ctypes.byref(model))
    else:
        size = ctypes.c_size_t(len(data))
        status = library.imf_open_memory(context, data, size, None, ctypes.byref(model))
    status = status or library.imf_translate(context, model, TEXT, ctypes.c_size_t(len(TEXT)), None)
    said = library.imf_error(context) if status else library.imf_result(context, None)
    library.imf_close(model)
    library.imf_context_free(context)
    return status, said.decode()


class Pipe(io.BytesIO):
    def seek(self, *args):
        raise OSError


def rezipped(
    path, out=None, method=zipfile.ZIP_DEFLATED, zip64=False, change=lambda members: members
):
    out = out or io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w", method) as new:
        new.comment = b"a comment"
        for name, data in change({name: old.read(name) for name in old.namelist()}).items():
            with new.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    return out.getvalue()


@pytest.mark.parametrize("as_stream", [False, True])
def test_any_order_and_any_form_of_header(as_stream, example, monkeypatch):
    def backwards(members):
        return {"notes/": b"", "notes/é.txt": b"PK\5\6" * 9} | dict(reversed(members.items()))

    path = example["int8"]
    assert answer(rezipped(path, change=backwards), as_stream) == (0, ANSWER)
    assert answer(rezipped(path, method=zipfile.ZIP_STORED), as_stream) == (0, ANSWER)
    # With so low a limit, the directory and its end take their zip64 forms too.
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    wide = rezipped(path, zip64=True)
    assert b"PK\6\6" in wide[-200:]
    assert answer(wide, as_stream) == (0, ANSWER)


def test_sizes_that_follow_their_member_need_the_directory(example):
    piped = rezipped(example["int8"], Pipe())
    assert answer(piped, False) == (0, ANSWER)
    status, error = answer(piped, True)
    assert status == INPUT_ERROR and "cannot be read as a stream" in error


@pytest.mark.parametrize("as_stream", [False, True])
@pytest.mark.parametrize("graph", ["encoder.onnx", "decoder.onnx", "decoder-kv.onnx"])
def test_a_changed_graph_is_refused_unless_it_is_unused(graph, as_stream, example):
    def changed(members):
        return members | {graph: members[graph][:-1] + bytes([members[graph][-1] ^ 1])}

    status, error = answer(rezipped(example["int8"], change=changed), as_stream)
    if graph == "decoder-kv.onnx":
        assert (status, error) == (0, ANSWER)
    else:
        assert status == INPUT_ERROR and f"{graph} has sha256" in error


@pytest.mark.parametrize("as_stream", [False, True])
def test_what_it_cannot_read_gets_its_fix(as_stream, example, traced, traced_planes):
    status, error = answer(rezipped(example["int8"], method=zipfile.ZIP_BZIP2), as_stream)
    assert status == INPUT_ERROR and "neither stored nor deflated; unzip it" in error
    for path in [*traced.values(), traced_planes["older"]["int8"], traced_planes["newer"]["int8"]]:
        status, error = answer(path.read_bytes(), as_stream)
        assert status == FOREIGN_ZIP and "imf export OLD.zip" in error
