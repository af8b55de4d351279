"""The one runner that all extraction goes through. It fills what the cache lacks, here or on Dask."""

import socket
from collections.abc import Iterable, Iterator
from concurrent.futures import as_completed
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..base.errors import BrokenClip, UserError, say
from ..base.files import private_folder
from ..base.machine import cache_folder, scheduler
from ..base.params import ExtractionParams
from ..base.provenance import Provenance, read_backbone
from ..base.staleness import made_from, require_current
from ..base.tables import Notes, Tables, read_notes, table_writer
from ..base.version import source_digest
from .cache import is_whole
from .cluster import cluster_workers
from .digests import checked_stamps, require_unchanged
from .extractor import AnyExtractor, AnyMaker, Findings, Job
from .progress import progress
from .workers import local_workers, share_cores

Item = TypeVar("Item")


def extract(kind: type[AnyExtractor], params: ExtractionParams, tables: Tables) -> None:
    """Run an extractor on the clips of `tables`, and write its table there."""
    backbone = read_backbone(tables.backbone(kind.name)) if kind.has_backbone else None
    extractor, read = kind(params, backbone), [tables.extracted[name] for name in kind.reads]
    require_current(tables, *read)
    jobs = extractor.jobs(tables) if backbone is None or backbone.commit else []
    failures = run_jobs(extractor, jobs, kind.stage)
    entries = {job.clip.clip_id: job.entry for job in jobs if job.clip.clip_id not in failures}
    findings = {clip_id: _read_findings(entry) for clip_id, entry in entries.items()}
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


def run_jobs(extractor: AnyMaker, jobs: list[Job[Any]], title: str) -> dict[str, str]:
    """Fill each job's entry. Return why each clip that failed did so, by clip id."""
    distinct = list({job.entry: job for job in jobs}.values())
    checked = progress(distinct, len(distinct), f"{title} (cache)")
    pending = [job for job in checked if not is_whole(job.entry)]
    if not pending:
        return {}
    say(f"{title}: {len(pending)} to compute, {len(distinct) - len(pending)} cached")
    pending = [_stamped(job) if extractor.reads_recordings else job for job in pending]
    pending.sort(key=lambda job: -job.clip.duration)  # no worker is then left with a long clip at the end
    work = partial(_work, extractor, private_folder(cache_folder()), extraction_digest())
    if address := scheduler():
        workers = cluster_workers(address, extraction_digest())
    else:
        workers = local_workers(*share_cores(len(pending), accelerated=extractor.has_backbone))
    failures, machines = {}, set()
    with workers as submit:
        entries = {submit(partial(work, job)): job.entry for job in pending}
        for future in progress(as_completed(entries), len(entries), title):
            if why := future.result():
                failures[entries[future]] = why
            elif (machine := _machine_of(entries[future])) and machine not in machines:
                machines.add(machine)
                say(f"{title}: {machine}")
    return {job.clip.clip_id: failures[job.entry] for job in jobs if job.entry in failures}


def fill_entry(extractor: AnyMaker, job: Job[Any]) -> None:
    """Make an entry, unless it is there. It is written atomically, so runs may race without a lock."""
    if is_whole(job.entry):
        return
    findings = Findings()
    notes: Notes = {}
    with table_writer(job.entry, extractor.schema, notes) as writer:
        for rows in extractor.finish(job, _results(extractor, job, findings)):
            writer.write_table(rows)
        require_unchanged(job.stamps)
        notes.update(asdict(findings))


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


@cache
def extraction_digest() -> str:
    """Digest the code that workers run, as this process first saw it."""
    return source_digest("base", "runtime", "media", "extractors")


def _stamped(job: Job[Any]) -> Job[Any]:
    """Make sure that nothing will be stored under the digest of a file that has since been replaced."""
    if missing := [file for file in job.clip.files if not file.is_file()]:
        raise UserError(f"{missing[0]} is gone since the manifest was made. Restore it, or run `dvc repro`.")
    return replace(job, stamps=checked_stamps(job.clip))


def _results(extractor: AnyMaker, job: Job[Any], findings: Findings) -> Iterator[Any]:
    for batch in batched(extractor.prepare(job, findings), extractor.batch_size):
        yield from extractor.encode(batch)
        extractor.note_machine(findings)


def _work(extractor: AnyMaker, cache: Path, digest: str, job: Job[Any]) -> str | None:
    """Fill an entry in a worker. Return why, if the clip is broken."""
    worker = f"The worker on {socket.gethostname()}"
    for path in (cache, *extractor.needs(job)):
        if not path.exists():
            raise UserError(
                f"{worker} cannot see {path}. The corpus, the cache, the plug-ins and the models must be "
                "at the same paths for every worker, and stay there during a run."
            )
    if extraction_digest() != digest:
        raise UserError(f"{worker} has another cfnet than this stage. Give both the same one, and run again.")
    try:
        fill_entry(extractor, job)
    except BrokenClip as error:
        return str(error)
    return None


def _machine_of(entry: Path) -> str | None:
    findings = _read_findings(entry)
    precision = f"in {findings.precision} " if findings.precision else ""
    return findings.device and f"{precision}on {findings.device}"


def _read_findings(entry: Path) -> Findings:
    notes = read_notes(entry)
    return Findings(notes["warning"], notes["precision"], notes.get("device"))
