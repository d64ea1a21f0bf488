from tests.support.api import Api
from tests.support.past import made_up
from tests.support.waiting import until
from watchbill.demo import stories
from watchbill.system import processes


def texts(outline):
    return [message["parts"][0].get("text") for message in outline["conversation"]["messages"]]


def test_following_a_conversation_sends_only_what_changed(watchbill, sandbox):
    past = made_up(sandbox)
    past.prompt("one")
    past.reply("two", past.shell("ls", "a heavy result"))
    fork = past.head
    past.prompt("three")
    abandoned = past.head
    past.save(sandbox.config_directory, "Counting")
    api, path = Api(watchbill), f"/api/conversations/{past.id}"

    def read(**query):
        return api.get(path, params=query).json()

    first = read()
    assert (first["kept"], texts(first)) == (0, ["one", "two", "three"])
    assert "a heavy result" not in str(first)
    reply = first["conversation"]["messages"][1]["id"]
    whole = api.get(f"{path}/message", params={"id": reply}).json()
    assert whole["parts"][1]["result"]["parts"][0]["text"] == "a heavy result"
    assert read(at=fork)["found"] == reply

    same = read(since=first["version"])
    assert (same["version"], same["kept"], texts(same)) == (first["version"], 3, [])

    past.head = fork
    past.prompt("three again")
    past.reply("four")
    past.save(sandbox.config_directory, "Counting")
    rewound = read(since=first["version"])
    assert (rewound["kept"], texts(rewound)) == (2, ["three again", "four"])
    assert read(since="a version from another daemon")["kept"] == 0
    assert texts(read(at=abandoned)) == ["one", "two", "three"]
    assert read(at="no such message")["found"] is None
    assert api.get(f"{path}/message", params={"id": "none"}).status_code == 404
    assert api.get("/api/conversations/absent").status_code == 404

    daemon = processes.find(watchbill.daemon_pid())
    workers = [child for child in daemon.children() if "watchbill.app.worker" in child.cmdline()]
    assert workers
    daemon.kill()
    until(lambda: not any(map(processes.is_alive, workers)))


def test_the_routes_agree_with_the_commands_and_name_bad_input(watchbill, sandbox):
    past = made_up(sandbox)
    stories.double_charge(past)
    transcript = past.save(sandbox.config_directory, "Charged twice")
    api = Api(watchbill)
    until(lambda: api.get("/api/history/search?q=idempot").json())

    assert (
        api.get("/api/usage/model").json()["totals"] == watchbill.json("usage", "model")["totals"]
    )
    assert api.get("/api/usage/model/csv").text.split() == (
        watchbill.run("usage", "model", "--csv").stdout.split()
    )
    exported = api.get(f"/api/conversations/{past.id}/export?format=jsonl")
    assert exported.content == transcript.read_bytes()
    assert exported.headers["content-disposition"].startswith("attachment")

    for path, cause in {
        "/api/usage/hourly": "hourly",
        "/api/usage/daily?since=soon": "soon",
        "/api/history?timezone=Mars/Olympus&since=today": "Mars/Olympus",
        "/api/history/search?q=a&limit=5000": "limit",
        f"/api/conversations/{past.id}/export?format=pdf": "pdf",
    }.items():
        refusal = api.get(path)
        assert refusal.status_code == 400, path
        assert cause in refusal.json()["error"]["message"]


def test_a_session_that_has_said_nothing_has_an_empty_conversation(watchbill):
    session = watchbill.wait_for(watchbill.json("new")["id"], "idle")
    answer = Api(watchbill).get(f"/api/conversations/{session['conversation_id']}")
    assert answer.json()["conversation"]["messages"] == []
