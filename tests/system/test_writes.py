import asyncio
import sys
from contextlib import aclosing

import pytest

from watchbill.system.writes import by_inotify, by_watchfiles

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


@pytest.mark.parametrize("listen", [pytest.param(by_inotify, marks=ON_LINUX), by_watchfiles])
def test_only_writes_of_that_name_are_heard_in_old_and_new_folders(tmp_path, listen):
    async def write_until_heard(folder, writes):
        heard = asyncio.ensure_future(anext(writes))
        while not heard.done() or folder not in heard.result():
            if heard.done():
                assert "other" not in heard.result()
                heard = asyncio.ensure_future(anext(writes))
            (tmp_path / "other/noise").write_text("x")
            (tmp_path / folder / "order").write_text("x")
            await asyncio.wait([heard], timeout=0.2)
        assert "other" not in heard.result()

    async def scenario():
        async with asyncio.timeout(30), aclosing(listen(tmp_path, "order")) as writes:
            await write_until_heard("old", writes)
            (tmp_path / "new").mkdir()
            await write_until_heard("new", writes)

    (tmp_path / "old").mkdir()
    (tmp_path / "other").mkdir()
    asyncio.run(scenario())
