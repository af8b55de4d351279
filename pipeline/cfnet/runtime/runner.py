"""The one runner that all extraction goes through. It fills what the cache lacks, here or on Dask."""

import socket
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..base.errors import BrokenClip, UserError, say
from ..base.files import private_folder
from ..base.machine import cache_folder, scheduler
from ..base.params import ExtractionParams
from ..base.provenance import Provenance, read_backbone
from ..base.staleness import made_from, require_current
from ..base.tables import Tables
from ..base.version import source_digest
from .cache import is_whole
from .cluster import results_from_cluster
from .digests import checked_stamps
from .extractor import SHARD_SECONDS, AnyExtractor, AnyMaker, Job, Shard, read_findings
from .filling import Filled, fill
from .progress import progress, progress_bar
from .shards import discard, join, shards_of
from .workers import WORTH_WORKERS_SECONDS, local_workers, share_cores, thread_count

MOST_SHARDS_IN_A_TASK = 256


def extract(kind: type[AnyExtractor], params: ExtractionParams, tables: Tables) -> None:
    """Run an extractor on the clips of `tables`, and write its table there."""
    backbone = read_backbone(tables.backbone(kind.name)) if kind.has_backbone else None
    extractor, read = kind(params, backbone), [tables.extracted[name] for name in kind.reads]
    require_current(tables, *read)
    jobs = extractor.jobs(tables) if backbone is None or backbone.commit else []
    failures = run_jobs(extractor, jobs, kind.stage)
    entries = {job.clip.clip_id: job.entry for job in jobs if job.clip.clip_id not in failures}
    findings = {clip_id: read_findings(entry) for clip_id, entry in entries.items()}
    provenance = Provenance(
        version=kind.version,
        settings=getattr(params, kind.name, None),
        backbone=backbone,
        precisions=sorted({each.precision for each in findings.values() if each.precision}),
        failures=failures,
        warnings={clip_id: each.warning for clip_id, each in findings.items() if each.warning},
        made_from=made_from(tables, tables.media, *read),
    )
    extractor.write_table(tables, entries, provenance)


def run_jobs(maker: AnyMaker, jobs: list[Job[Any]], title: str, as_source: bool = False) -> dict[str, str]:
    """Fill each job's entry. Return why each clip that failed did so, by clip id."""
    distinct = list({job.entry: job for job in jobs}.values())
    unread = () if as_source else maker.bulky
    checked = progress(distinct, len(distinct), f"{title} (cache)")
    pending = [job for job in checked if not is_whole(job.entry, unread)]
    if not pending:
        return {}
    failures = _fill_sources(maker, pending, title)
    say(f"{title}: {len(pending)} to compute, {len(distinct) - len(pending)} cached")
    pending = [
        _stamped(job) if maker.reads_recordings else job for job in pending if job.entry not in failures
    ]
    pending.sort(key=maker.size, reverse=True)  # batches are then even, and the last tasks short
    failures |= _fill_entries(maker, pending, title)
    return {job.clip.clip_id: failures[job.entry] for job in jobs if job.entry in failures}


@cache
def extraction_digest() -> str:
    """Digest the code that workers run, as this process first saw it."""
    return source_digest("base", "runtime", "media", "extractors")


def _fill_sources(maker: AnyMaker, jobs: list[Job[Any]], title: str) -> dict[Path, str]:
    if maker.source is None:
        return {}
    sources = [maker.source_job(job) for job in jobs]
    with ThreadPoolExecutor(1) as meanwhile:
        if thread_count() > 1 and not scheduler():
            meanwhile.submit(maker.warm_up)  # an error in that comes again when the model is needed
        failures = run_jobs(maker.source, sources, f"{title} ({maker.source.finds})", as_source=True)
    return {job.entry: failures[job.clip.clip_id] for job in jobs if job.clip.clip_id in failures}


def _stamped(job: Job[Any]) -> Job[Any]:
    """Make sure that nothing will be stored under the digest of a file that has since been replaced."""
    if missing := [file for file in job.clip.files if not file.is_file()]:
        raise UserError(f"{missing[0]} is gone since the manifest was made. Restore it, or run `dvc repro`.")
    return replace(job, stamps=checked_stamps(job.clip))


def _fill_entries(maker: AnyMaker, jobs: list[Job[Any]], title: str) -> dict[Path, str]:
    shards = [shard for job in jobs for shard in shards_of(maker, job) if not is_whole(shard.file)]
    failures = _fill_shards(maker, shards, title) if shards else {}
    for job in jobs:
        if len(own := shards_of(maker, job)) == 1:
            continue
        if job.entry not in failures and not is_whole(job.entry):  # a run was killed as it joined them
            try:
                join(maker, job)
            except BrokenClip as error:
                failures[job.entry] = str(error)
        discard(own)
    return failures


def _fill_shards(maker: AnyMaker, shards: list[Shard[Any]], title: str) -> dict[Path, str]:
    failures, machines = {}, set()
    by_time = maker.reads_recordings
    total = sum(shard.seconds for shard in shards) if by_time else len(shards)
    with progress_bar(total, title, by_time) as bar, closing(_filled(maker, shards)) as filled:
        for shard, findings, failure in filled:
            bar.update(shard.seconds if by_time else 1)
            if failure:
                failures[shard.job.entry] = failure
            elif findings.machine and findings.machine not in machines:
                machines.add(findings.machine)
                say(f"{title}: {findings.machine}")
    return failures


def _filled(maker: AnyMaker, shards: list[Shard[Any]]) -> Generator[Filled]:
    """Fill the shards wherever that is soonest done. A model is loaded once, and so runs in this process."""
    private_folder(cache_folder())
    workers, _ = share_cores(len(shards), accelerated=False)
    work_seconds = sum(shard.seconds for shard in shards) / maker.times_real_time
    if address := scheduler():
        for filled in results_from_cluster(address, extraction_digest(), _tasks(maker, shards)):
            yield from filled
    elif not maker.has_backbone and workers > 1 and work_seconds > WORTH_WORKERS_SECONDS:
        with local_workers(workers, threads=1) as submit:
            for future in as_completed([submit(task) for task in _tasks(maker, shards)]):
                yield from future.result()
    else:
        yield from fill(maker, shards, thread_count())


def _tasks(maker: AnyMaker, shards: list[Shard[Any]]) -> list[Callable[[], list[Filled]]]:
    bundles = _bundled(shards) if maker.has_backbone else [[shard] for shard in shards]
    return [partial(_work, maker, cache_folder(), extraction_digest(), bundle) for bundle in bundles]


def _bundled(shards: list[Shard[Any]]) -> list[list[Shard[Any]]]:
    """Put short shards together, so that a worker's batches can span them."""
    bundles: list[list[Shard[Any]]] = [[]]
    for shard in shards:
        seconds = sum(each.seconds for each in (*bundles[-1], shard))
        if bundles[-1] and (seconds > SHARD_SECONDS or len(bundles[-1]) == MOST_SHARDS_IN_A_TASK):
            bundles.append([])
        bundles[-1].append(shard)
    return bundles


def _work(maker: AnyMaker, cache: Path, digest: str, shards: list[Shard[Any]]) -> list[Filled]:
    """Fill shards in a worker."""
    worker = f"The worker on {socket.gethostname()}"
    for path in (cache, *(path for shard in shards for path in maker.needs(shard.job))):
        if not path.exists():
            raise UserError(
                f"{worker} cannot see {path}. The corpus, the cache, the plug-ins and the models must be "
                "at the same paths for every worker, and stay there during a run."
            )
    if extraction_digest() != digest:
        raise UserError(f"{worker} has another cfnet than this stage. Give both the same one, and run again.")
    return list(fill(maker, shards, threads=1))
