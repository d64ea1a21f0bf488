"""A session's work."""

import asyncio

from litestar import get
from litestar.params import FromPath

from watchbill.model.worktree import UnsavedWork, WorkDiff
from watchbill.server.context import TheFleet
from watchbill.sessions.review import work_of
from watchbill.sessions.worktrees import unsaved_work


@get("/api/sessions/{ref:str}/diff")
async def session_diff(fleet: TheFleet, ref: FromPath[str]) -> WorkDiff:
    return await asyncio.to_thread(work_of, fleet.roster.find(ref))


@get("/api/sessions/{ref:str}/unsaved-work")
async def session_unsaved_work(fleet: TheFleet, ref: FromPath[str]) -> UnsavedWork:
    """What removing the session with `force` would lose."""
    worktree = fleet.get(ref).worktree
    return await asyncio.to_thread(unsaved_work, worktree) if worktree else UnsavedWork(0, 0)


HANDLERS = [session_diff, session_unsaved_work]
