"""Import a partner's or a robot's actions."""

from fx.pipeline.events.importing import EventReport, import_events

__all__ = ["EventReport", "import_events"]
