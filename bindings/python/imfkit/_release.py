"""Registries, the index, publishing and the provenance of metrics."""

from collections.abc import Iterable

from imfkit import _core
from imfkit._arguments import Progress, StrPath
from imfkit._errors import UsageError
from imfkit._progress import watched
from imfkit._results import Build, Index, MetricsCheck, Publication


def build(
    registry: StrPath,
    out: StrPath,
    *,
    models: str | Iterable[str] | None = None,
    dry_run: bool = False,
    shard: tuple[int, int] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Build:
    """Exports and gates each model that is not up to date, and writes its zips.

    The result records each model's failure, and is true when no model failed.
    """
    names = None if models is None else [models] if isinstance(models, str) else list(models)
    if names == []:
        raise UsageError("models= is empty; name at least one, or leave it out for all")
    with watched(progress) as callback:
        return _core.build(
            registry=registry,
            out=out,
            models=names,
            dry_run=dry_run,
            shard=shard,
            threads=threads,
            progress=callback,
        )


def index(
    folder: StrPath,
    base_url: str | None = None,
    *,
    url: str | None = None,
    progress: Progress = None,
) -> Index:
    """Writes or updates `folder/models.yaml`, for a folder that `base_url` will serve.

    `url` gives each file's URL instead, as a template with `{file}`, `{id}` and `{key}`.
    """
    with watched(progress) as callback:
        return _core.index(folder=folder, base_url=base_url, url=url, progress=callback)


def publish(
    folder: StrPath,
    *,
    github: str | None = None,
    hub: str | None = None,
    dry_run: bool = False,
    progress: Progress = None,
) -> Publication:
    """Uploads the folder's zips, and then an index, through the `gh` and `hf` programs.

    `github` is OWNER/REPO, and `hub` is a user or an organization on the Hugging Face hub.
    """
    with watched(progress) as callback:
        return _core.publish(
            folder=folder, github=github, hub=hub, dry_run=dry_run, progress=callback
        )


def metrics(
    mapping: StrPath | None = None,
    *,
    base_url: str | None = None,
    progress: Progress = None,
) -> MetricsCheck:
    """Checks that each model's metadata quotes its results page. The result is true if all do."""
    with watched(progress) as callback:
        return _core.metrics(mapping=mapping, base_url=base_url, progress=callback)
