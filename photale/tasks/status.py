"""What is done, stale and failed at each stage, and why."""

import json
from collections import Counter
from dataclasses import dataclass

from photale.tasks import STAGES
from photale.tasks.jobs import Job
from photale.tasks.runner import survey
from photale.tasks.settled import Basis


@dataclass(frozen=True)
class StageStatus:
    stage: str
    done: int
    stale: int
    failed: int
    #: How many are stale for each reason.
    why: dict[str, int]


def stage_statuses(job: Job) -> list[StageStatus]:
    """From the store alone: no photo is looked at."""
    statuses: list[StageStatus] = []
    with job.store.connect(job.profile) as db:
        # A stale album makes its own later results stale; a stale photo or event, its event's.
        db.execute("CREATE TEMP TABLE behind (stage VARCHAR, unit VARCHAR)")
        query = "SELECT stage, count(*) - count(cause), count(cause) FROM heads GROUP BY stage"
        heads = {name: counts for name, *counts in db.sql(query).fetchall()}
        for name, stage_class in STAGES.items():
            stage = job.stage(name)
            if not any(earlier.stale for earlier in statuses) and Basis(stage).is_settled(db):
                done, failed = heads.get(name, (0, 0))
                statuses.append(StageStatus(name, done, 0, failed, {}))
                continue
            survey(job, stage, db, stage.items(db, roots=[]))
            for column in ("item", "event"):
                db.execute(
                    f"""
                    UPDATE survey SET why = 'waits for ' || b.stage
                    FROM (SELECT unit, arg_min(stage, rowid) AS stage FROM behind GROUP BY unit) b
                    WHERE why IS NULL AND b.unit = survey.{column}
                    """
                )
            unit = "item" if stage_class.item == "album_id" else "event"
            db.execute(
                f"INSERT INTO behind SELECT DISTINCT ?, {unit} FROM survey WHERE why NOT NULL",
                [name],
            )
            groups = db.execute(
                """
                SELECT item IN (SELECT item FROM failures WHERE stage = ?), why, old_settings,
                       settings, count(DISTINCT item)
                FROM survey GROUP BY ALL ORDER BY ALL
                """,
                [name],
            ).fetchall()
            done, failed = 0, 0
            why: Counter[str] = Counter()
            for has_failed, reason, old, new, count in groups:
                if has_failed:
                    failed += count
                elif reason:
                    why[_changes(old, new) if reason == "settings changed" else reason] += count
                else:
                    done += count
            statuses.append(StageStatus(name, done, why.total(), failed, dict(why)))
    return statuses


def _changes(old_json: str, new_json: str) -> str:
    old, new = json.loads(old_json), json.loads(new_json)
    changed = [
        f"{key} was {old.get(key)}, is {new[key]}" for key in new if old.get(key) != new[key]
    ]
    return "; ".join(changed) or "settings changed"
