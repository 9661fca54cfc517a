"""The HTTP service, inside this process."""

import atexit
import concurrent.futures
import threading
from collections.abc import Iterable

from imfkit import _core
from imfkit._arguments import Decoder, Engine, Lexicon, Paths, Progress, StrPath, paths_of
from imfkit._progress import watched


class Server:
    """Serves on its own threads until it is closed, its `with` block ends or the process exits."""

    def __init__(self, server: _core.Server) -> None:
        self.url = server.url()
        self.models = server.models()
        """The names that clients ask for."""
        self._server: _core.Server | None = server
        self._stop = threading.Event()
        self._ended: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._thread = threading.Thread(target=self._run, args=[server], daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def _run(self, server: _core.Server) -> None:
        try:
            server.run(self._stop.is_set)
            self._ended.set_result(None)
        except Exception as error:
            self._ended.set_exception(error)

    def wait(self) -> None:
        """Blocks until the server is closed, and raises if its socket failed. Ctrl-C closes it."""
        try:
            self._ended.result()
        finally:
            self.close()

    def reload(self) -> bool:
        """Reloads the zips that have changed.

        Returns False if a zip failed to load, in which case its old model keeps serving.
        """
        if self._server is None:
            raise ValueError("the server is closed; start another")
        return self._server.reload()

    def close(self) -> None:
        """Closes the port, and finishes the requests that have begun."""
        self._stop.set()
        self._thread.join()
        self._server = None
        atexit.unregister(self.close)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def serve(
    models: Paths,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    key: str | None = None,
    key_file: StrPath | None = None,
    allow_origin: str | Iterable[str] | None = None,
    access_log: StrPath | None = None,
    lexicon: Lexicon = None,
    engine: Engine = "auto",
    decoder: Decoder = "auto",
    index: StrPath | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Server:
    """Starts serving zips, or ids from the index, and returns once they are loaded."""
    with watched(progress) as callback:
        return Server(
            _core.serve(
                models=paths_of(models, "models"),
                host=host,
                port=port,
                key=key,
                key_file=key_file,
                allow_origin=[allow_origin]
                if isinstance(allow_origin, str)
                else [*(allow_origin or ())],
                access_log=access_log,
                load=_core.ModelOptions(
                    engine=engine,
                    decoder=decoder,
                    index=index,
                    threads=threads,
                    lexicon=lexicon,
                ),
                progress=callback,
            )
        )
