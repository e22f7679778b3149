"""The stages, in order: Arrow tables in, Arrow tables out."""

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
