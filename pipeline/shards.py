"""Split a corpus among jobs that know nothing of each other."""

import re
from dataclasses import dataclass, replace

from fx.featurestore import Store
from fx.pipeline.files import text_hash
from fx.pipeline.plan import Plan, make_plan
from fx.pipeline.recipes import Setup
from fx.pipeline.target import Target
from fx.schemas.exceptions import UsageError


@dataclass(frozen=True)
class Shard:
    """Shards 0 and `count` are the same, so that an array from 0 and one from 1 both cover every file."""

    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not int(match[2]):
            raise UsageError(f"--shard takes I/N, as in 3/8 for the third of eight jobs, not {text!r}.")
        shard = cls(int(match[1]), int(match[2]))
        if shard.index > shard.count:
            raise UsageError(f"There is no shard {shard.index} of {shard.count}. Number them from 1 to {shard.count}.")
        return shard

    def holds(self, item: str) -> bool:
        """By the name alone, so that jobs agree whenever they run and whatever else the folder holds."""
        return (int(text_hash(item), 16) - self.index) % self.count == 0


def plan_shard(
    store: Store, whole: Target, setup: Setup, shard: Shard, *, replaces: bool, prune: bool
) -> tuple[Target, Plan]:
    """The shard's files, and its work."""
    listing = whole.listing
    files = {item: file for item, file in listing.files.items() if shard.holds(item)}
    own = replace(whole, listing=replace(listing, files=files))
    if replaces:
        # The first shard drops every shard's rows. So it must check them all, and later shards cannot tell which
        # items had a feature that was not asked for.
        setup = replace(setup, wanted=frozenset(setup.kinds))
    plan = make_plan(store, whole if replaces else own, setup, replace=replaces, prune=prune)
    plan.tasks = [task for task in plan.tasks if task.item in files]
    plan.damaged, plan.vanished, plan.cleared = (
        list(filter(shard.holds, items)) for items in (plan.damaged, plan.vanished, plan.cleared)
    )
    plan.skipped = len(files) - len(plan.tasks) - len(plan.damaged)
    unreadable = {item: cause for item, cause in listing.unreadable.items() if shard.holds(item)}
    return replace(own, listing=replace(own.listing, unreadable=unreadable)), plan
