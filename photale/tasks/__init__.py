"""The stages, in order: Arrow tables in, Arrow tables out."""

from pkgutil import resolve_name

from photale.configs.settings import Settings
from photale.errors import UsageError
from photale.tasks.distill import Distill
from photale.tasks.enrich import Enrich
from photale.tasks.extract import Extract
from photale.tasks.generate import Generate
from photale.tasks.rank import Rank
from photale.tasks.scan import Scan
from photale.tasks.select import Select
from photale.tasks.stage import Stage

STAGES: dict[str, type[Stage]] = {
    stage.name: stage for stage in (Scan, Extract, Select, Distill, Enrich, Rank, Generate)
}

#: Other implementations, by stage and by its setting `method`. Each is imported when picked.
METHODS: dict[tuple[str, str], str] = {
    ("extract", "regions"): "photale.tasks.papers.extract_regions:ExtractRegions",
    ("distill", "kags"): "photale.tasks.papers.kags_labels:DistillLabels",
    ("enrich", "kags"): "photale.tasks.papers.kags_concepts:EnrichConcepts",
    ("generate", "kags"): "photale.tasks.papers.kags_generate:GenerateKags",
    ("distill", "kg-story"): "photale.tasks.papers.kg_story_distill:DistillRegions",
    ("rank", "kg-story"): "photale.tasks.papers.kg_story_rank:RankRecurrent",
    ("generate", "kg-story"): "photale.tasks.papers.kg_story_generate:GenerateLdpe",
}


def stage_class(name: str, settings: Settings) -> type[Stage]:
    """The implementation of a stage that the settings pick."""
    method = getattr(getattr(settings, name), "method", "default")
    if method == "default":
        return STAGES[name]
    if (name, method) not in METHODS:
        known = ", ".join(["default", *(other for stage, other in METHODS if stage == name)])
        raise UsageError(f"bad value {method!r} for {name}.method: the methods are {known}")
    return resolve_name(METHODS[name, method])
