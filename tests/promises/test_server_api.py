"""What a client may rely on from `hunch.server:app`, set up from the environment."""

import csv
import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from starlette.testclient import TestClient

import hunch.server
from tests.workspace import TEAM, TOPICS

ROW = {"path": "triage.yml", "row": {"text": "message 1"}}
FIVE = TEAM | {"criteria": dict.fromkeys(["billing", "tech", "sales", "legal", "other"], "A team")}


@pytest.fixture
def server(work, jev, monkeypatch):
    """Makes a client. To ask for a page, use it in a `with`."""
    work.rows(10)
    work.spec()

    def make(**environment):
        for name, value in {"HUNCH_PROJECTS": work.path, **environment}.items():
            monkeypatch.setenv(name, str(value))
        app = hunch.server.app
        del hunch.server.app
        return TestClient(app, follow_redirects=False)

    return make


def cards(page):
    """Each card's hidden fields and markup, by row id."""
    found = {}
    for card in re.findall(r'<form class="card".*?</form>', page.text, re.DOTALL):
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', card)
        form = {name: html.unescape(value) for name, value in hidden}
        found[form["row_id"]] = form, card
    return found


def test_every_route_wants_the_whole_token(server, jev):
    posts = ["/v1/judge", "/v1/judge/batch", "/review"]
    gets = ["/v1/runs", "/v1/drift", "/v1/nothing", "/", "/runs", "/review", "/openapi.json"]
    client = server(HUNCH_SERVER_TOKEN="s3cret")
    for method, path in [*(("POST", each) for each in posts), *(("GET", each) for each in gets)]:
        for token in ("", "s3cre", "s3crets", "S3CRET"):
            for given in (
                {"params": {"token": token}},
                {"data": {"token": token}},
                {"headers": {"authorization": f"Bearer {token}"}},
            ):
                reply = client.request(method, path, **given)
                assert reply.status_code == 401, (path, given)
        kind = "application/json" if path.startswith("/v1/") else "text/html"
        assert reply.headers["content-type"].startswith(kind) and "token" in reply.text
    assert jev.received == 0


def test_a_token_with_punctuation_survives_the_links_and_the_buttons(server, work):
    token = "a+b/c=&d"
    work.hunch("run", ".")
    with server(HUNCH_SERVER_TOKEN=token) as client:
        links = re.findall(r'href="\.(/r.*?)"', client.get("/", params={"token": token}).text)
        pages = {urlsplit(link).path: client.get(html.unescape(link)) for link in links}
        assert {path: page.status_code for path, page in pages.items()} == {"/runs": 200, "/review": 200}
        form = cards(pages["/review"])["1"][0]
        back = client.post("/review", data=form | {"verdict": "ambiguous"}).headers["location"]
        assert parse_qs(urlsplit(back).query)["token"] == [token]
        assert "1" not in cards(client.get(back))


def test_every_route_that_takes_a_path_refuses_alike(server, work):
    work.spec(file="served/broken/triage.yml", redcat=["emails"])
    work.write("served/empty/notes.txt", "No spec here")
    work.write("served/other.yml", "colour: red")
    (work.path / "served/link.yml").symlink_to(work.path / "triage.yml")
    statuses = {"": 400, "../triage.yml": 403, "../gone": 403, "link.yml": 403, str(work.path): 403}
    statuses |= {"gone": 404, "broken": 422, "empty": 422, "empty/notes.txt": 422, "other.yml": 422}
    with server(HUNCH_PROJECTS=work.path / "served") as client:
        for path, status in statuses.items():
            replies = [client.get(route, params={"path": path}) for route in ("/v1/runs", "/v1/drift")]
            replies.append(client.post("/v1/judge", json=ROW | {"path": path}))
            pages = [client.get(route, params={"path": path}) for route in ("/runs", "/review")]
            pages.append(client.post("/review", data={"path": path, "verdict": "ambiguous"}))
            assert [each.status_code for each in replies + pages] == [status] * 6, path
            [message] = {each.json()["error"] for each in replies}
            assert all(message in html.unescape(page.text) and "<html" in page.text for page in pages)


@pytest.mark.parametrize("body", [{"path": "triage.yml"}, ROW | {"log": "yes"}, ROW | {"shadw": "v2"}])
def test_a_missing_mistyped_or_unknown_field_is_refused(server, jev, body):
    assert (server().post("/v1/judge", json=body).status_code, jev.received) == (400, 0)


def test_a_request_may_cost_a_cent_unless_the_environment_says_otherwise(server, work, jev, monkeypatch):
    rows = [{"text": f"{n} {'word ' * 20_000}"} for n in range(12)]
    dear = {"path": "triage.yml", "rows": rows}
    refused = server().post("/v1/judge/batch", json=dear)
    assert (refused.status_code, jev.received) == (422, 0)
    assert "HUNCH_SERVER_MAX_COST $0.01" in refused.json()["error"]
    assert server(HUNCH_SERVER_MAX_COST=1).post("/v1/judge/batch", json=dear).status_code == 200
    client = server(HUNCH_SERVER_MAX_COST=0)
    statuses = [
        client.post("/v1/judge", json=ROW | {"row": row}).status_code for row in (rows[0], ROW["row"])
    ]
    assert statuses == [200, 422]


def test_a_graph_answers_by_judgment_or_by_node(server, work, jev):
    jev.answer = lambda state, question: 0.1
    work.spec("route", source="ref(triage)", where="urgent == 'yes'", questions={"team": TEAM})
    client = server()
    bodies = [ROW | {"path": ".", "node": node} for node in (None, "triage", "route")]
    whole, root, skipped = (client.post("/v1/judge", json=body).json() for body in bodies)
    no = {"label": "no", "p": 0.9, "margin": 0.8, "route": ""}
    assert whole == {"triage": {"urgent": no | {"cached": False}}, "route": None}
    assert (root, skipped) == ({"urgent": no | {"cached": True}}, None)
    work.hunch("run", ".")
    assert client.get("/v1/drift?path=.").status_code == 400
    assert list(client.get("/v1/drift?path=.&node=triage").json()) == ["urgent"]


def test_runs_are_the_projects_latest_fifty_with_the_failed_ones(server, work, jev):
    work.spec("other")
    for _ in range(50):
        hunch.run("triage.yml")
    work.hunch("run", "other.yml")
    work.rows(11)
    jev.fault = lambda number, body: (402, {})
    work.hunch("run", "triage.yml", code=1)
    client = server()
    runs = client.get("/v1/runs?path=triage.yml").json()
    assert runs[0]["status"].startswith("failed: ")
    assert [(run["judgment"], run["status"], run["rows"], run["asked"]) for run in runs[1:]] == [
        ("triage", "complete", 10, 0)
    ] * 49
    named = "run_id judgment spec_hash git_sha model rows asked cost status started_at finished_at"
    assert runs[0].keys() >= set(named.split())
    assert len(client.get("/v1/drift?path=triage.yml").json()["urgent"]) == 50


def test_drift_alerts_only_above_a_tenth_and_ignores_side_runs(server, work, jev):
    jev.answer = lambda state, q: (
        [float(label in state["text"]) for label in q["criteria"]] if q["type"] == "choice" else 0.9
    )
    work.spec(questions={"team": FIVE, "topics": TOPICS})
    work.rows(["other"], "side.csv")
    for mix in (
        {"billing": 7, "tech": 3},
        {"billing": 8, "tech": 2},
        {"billing": 69, "tech": 31},
        {"sales": 3},
    ):
        work.rows([label for label, count in mix.items() for _ in range(count)])
        work.hunch("run", "triage.yml")
        work.hunch("run", "triage.yml", "--source", "side.csv")
        work.hunch("run", "triage.yml", "--sample", 1)
    drift = server().get("/v1/drift?path=triage.yml").json()
    assert drift.keys() == {"team", "topics__refund", "topics__login"}
    assert [(mix["rows"], mix["change"], mix["alert"]) for mix in drift["team"]] == [
        (10, None, False),
        (10, 0.1, False),
        (100, 0.11, True),
        (3, 1, True),
    ]


def test_the_index_lists_each_folder_with_its_judgments_and_last_run(server, work):
    work.spec("refunds", "team/deep/a.yml", source="../../rows.csv")
    work.write("notes/other.yml", "colour: red")
    work.hunch("run", "team/deep")
    with server() as client:
        top, deep = client.get("/").text.split('<section class="card">')[1:]
    assert "triage" in top and "Not run yet" in top
    assert all(text in deep for text in ("team/deep", "refunds", "complete", "runs?path=team%2Fdeep"))


def test_each_button_saves_its_verdict_under_the_reviewers_name(server, work, jev):
    jev.answer = lambda state, question: [0.5, 0.05, 0.15, 0.3, 0]
    keys = ["tech"] * 3 + ["billing"] * 4 + [""]
    work.rows([{"id": n, "text": f"row {n}", "gold": gold} for n, gold in enumerate(keys)])
    work.spec(questions={"team": FIVE | {"gold": "gold"}}, reviews="verdicts.csv")
    work.hunch("run", ".")
    presses = [
        ("model is right", "model_right", "billing"),
        ("answer key is right", "key_right", "tech"),
        ("both acceptable", "both_ok", "billing|tech"),
        ("label is right", "confirmed", "billing"),
        ("it is <b>legal", "labeled", "legal"),
        ("needs more context", "needs_context", ""),
        ("ambiguous", "ambiguous", ""),
        ("label is right", "confirmed", "billing"),
    ]
    with server() as client:
        shown = cards(client.get("/review?path=triage.yml"))
        assert re.findall("it is <b>(.*?)</b>", shown["3"][1].split("<details")[0]) == [
            "billing",
            "legal",
            "sales",
        ]
        for row, (text, _, _) in enumerate(presses):
            form, card = shown[str(row)]
            [button, *_] = (each for each in card.split("<button ")[1:] if text in each)
            pressed = dict(re.findall(r'^name="(\w+)" value="(\w+)"', button))
            named = {"reviewer": "ann"} if row < 2 else {}
            headers = {"x-reviewer": "bo"} if row == 0 else {}
            assert client.post("/review", data=form | pressed | named, headers=headers).status_code == 303
    with (work.path / "verdicts.csv").open(encoding="utf-8-sig") as file:
        saved = list(csv.DictReader(file))
    assert [(each["verdict"], each["label"]) for each in saved] == [press[1:] for press in presses]
    assert [each["reviewer"] for each in saved[:3]] == ["bo", "ann", "server"]
    gold = work.hunch("test", ".", "--json").json["judgments"]["triage"]["questions"]["team"]["gold"]
    assert (gold["rows"], gold["excluded"], jev.received) == (6, 2, 8)


def test_the_page_offers_the_commands_spot_checks_and_takes_no_others(server, work):
    work.rows(60)
    work.hunch("run", ".")
    listed = work.hunch("review", ".", "--list", "--json", "--audit", 4).json["items"]
    with server() as client:
        page, few = client.get("/review?path=."), cards(client.get("/review?path=.&audit=4"))
        assert "30 audit" in page.text
        assert list(few) == [item["row_id"] for item in listed] and len(few) == 4
        form = next(form for row, (form, _) in cards(page).items() if row not in few)
        assert client.post("/review", data=form | {"audit": 4, "verdict": "confirmed"}).status_code == 409
        assert [client.get(f"/review?path=.&{bad}").status_code for bad in ("audit=x", "node=x")] == [400] * 2
    assert not list(work.path.glob("*.reviews.csv"))
