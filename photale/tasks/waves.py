"""Divide a large job into waves, so that the newest stories can be read while the rest wait."""

from dataclasses import dataclass, field

from photale.storage.files import locate
from photale.tasks.extract import to_embed
from photale.tasks.jobs import Job
from photale.tasks.scan import candidate_events
from photale.tasks.settled import Basis

#: In photos to embed. A wave costs seconds of its own, so a small job is one, and they grow.
SMALL_JOB, FIRST_WAVE, GROWTH, LARGEST_WAVE = 600, 48, 4, 2048
#: Prefect limits the size of a flow's parameters.
MOST_EVENTS = 2000


@dataclass
class Wave:
    roots: list[str] = field(default_factory=list)
    photos: int = 0


def plan_waves(job: Job) -> list[Wave]:
    """The last wave is the job's own roots, and so does whatever the others have left."""
    roots, manifest = job.roots or [], job.store.manifest()
    with job.store.connect(job.profile) as db:
        query = "SELECT count(*) FROM heads WHERE stage = 'scan' AND under(event, ?::VARCHAR[])"
        ((files,),) = db.execute(query, [roots]).fetchall()
        if files <= SMALL_JOB or Basis(job.stage("extract")).is_settled(db):
            return [Wave(roots)]
        events = [event for event in candidate_events(db) if _under(event.key, roots)]
        tried = {i for (i,) in db.sql("SELECT item FROM heads WHERE stage = 'extract'").fetchall()}
        told = set(db.sql("SELECT event, photo_id FROM albums").fetchall())
    new = {e.key: sum(p.photo_id not in tried for p in to_embed(e, manifest)) for e in events}
    everything = Wave(roots, sum(new.values()))
    if everything.photos <= SMALL_JOB:
        return [everything]

    # An album that is moving to another event must arrive in the commit that retires its old one.
    placed = {(event.key, photo.photo_id) for event in events for photo in event.photos}
    moving = {photo for _, photo in told - placed}
    heirs = {event.key for event in events if any(p.photo_id in moving for p in event.photos)}
    # As a root, a folder would bring along every folder inside it.
    parents = {str(parent) for key in new for parent in locate(key).parents}
    if len(heirs) > MOST_EVENTS:
        return [everything]

    waves, size = [Wave(sorted(heirs), sum(new[key] for key in heirs))], FIRST_WAVE
    for event in sorted(events, key=lambda event: -event.ended):
        if new[event.key] and event.key not in heirs and event.key not in parents:
            if waves[-1].photos >= size:
                waves.append(Wave())
                size = min(size * GROWTH, LARGEST_WAVE)
            waves[-1].roots.append(event.key)
            waves[-1].photos += new[event.key]
    return [*waves[:-1], Wave(roots, everything.photos - sum(wave.photos for wave in waves[:-1]))]


def _under(event: str, roots: list[str]) -> bool:
    return any(f"{event}/".startswith(root.rstrip("/") + "/") for root in roots)


def progress(waves: list[Wave], seconds: list[float]) -> str:
    """How far the job has come, given the time that each finished wave took."""
    done, total = (sum(wave.photos for wave in some) for some in (waves[: len(seconds)], waves))
    # The latest wave is the best guide: it is the largest, and loaded no model.
    minutes = max(
        1, round((total - done) * seconds[-1] / max(waves[len(seconds) - 1].photos, 1) / 60)
    )
    left = f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
    return f"{done:,} of {total:,} photos done, about {left} left"
