import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import c4league
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.league.checkpoint import load_policy
from tests.notations import FORMS, ROWS
from tests.support import DRAWN_GAME, bundled_league, live_positions, publish_untrained


@pytest.mark.on_serve
def test_plain_curl_gets_the_commands_answer(client, cli, champion):
    form = {"content-type": "application/x-www-form-urlencoded"}
    reply = client.post("/v1/move", content='{"moves": "4453"}', headers=form).json()
    assert (
        reply == cli("move", "4453", "--json").json == client.get("/v1/move?actions=3,3,4,2").json()
    )
    assert reply["agent"] == f"{champion.id}@1000"
    assert reply["moves"] == f"4453{reply['action'] + 1}"
    assert client.head("/healthz").status_code == client.get("/openapi.json").status_code == 200
    assert client.put("/v1/move").headers["allow"] == "GET, POST"


@pytest.mark.parametrize("fields", FORMS)
def test_every_notation_reads_the_same_by_post_and_by_get(client, fields):
    query = {name: str(value) for name, value in fields.items()}
    assert client.post("/v1/position", json=fields).json()["board"] == ROWS
    assert client.get("/v1/position", params=query).json()["board"] == ROWS


@pytest.mark.parametrize(("moves", "is_refused"), [("13712 3", True), ("4 4 5 3", False)])
def test_every_route_that_reads_a_game_refuses_two_readings(client, moves, is_refused):
    position, agent = {"moves": moves}, {"agent": "best@0"}
    replies = [
        client.post("/v1/position", json=position),
        client.get("/v1/move", params=position),
        client.post("/v1/move", json=position | agent),
        client.post("/v1/analysis", json=position | agent),
        client.post("/v1/move/batch", json=agent | {"positions": [position]}),
    ]
    for reply in replies:
        assert ("two readings" if is_refused else '"warnings":[]') in reply.text


def test_a_winning_move_ends_the_game_in_the_reply(client):
    reply = client.post("/v1/move", json={"moves": "121212", "agent": "best@1"}).json()
    assert (reply["column"], reply["value"], reply["status"]) == (1, 1, "first_wins")
    assert reply["winning_cells"] == ["a1", "a2", "a3", "a4"]


def test_a_seed_repeats_a_drawn_move(client):
    def columns():
        queries = (f"/v1/move?agent=best@0&temperature=50&seed={seed}" for seed in range(12))
        return [client.get(query).json()["column"] for query in queries]

    assert columns() == columns()
    assert len(set(columns())) > 2


@pytest.mark.on_serve
def test_a_member_trained_now_is_served_with_its_policys_moves(client, cli, service_settings):
    league, positions = service_settings.league, live_positions(100)
    flags = ("--learner", "ppo", "--iterations", 1, "--workers", 0, "--league", league.folder)
    assert cli("train", "league", "--name", "fresh", *flags).status == 0
    body = {"agent": "fresh-v1", "positions": [{"moves": position.moves} for position in positions]}
    served = [each["action"] for each in client.post("/v1/move/batch", json=body).json()["results"]]
    policy, observations = (
        load_policy(league.member("fresh-v1")),
        to_observations(USUAL, as_boards(positions)),
    )
    assert served == [policy.compute_single_action(o, explore=False)[0] for o in observations]
    assert client.get("/v1/members/fresh-v1").json()["elo"] is not None
    assert (
        client.get("/v1/members").json() == cli("members", "--league", league.folder, "--json").json
    )


@pytest.mark.on_serve
def test_torch_and_tf2_members_answer_from_one_service(client):
    members = {
        each["framework"]: each["id"]
        for each in client.get("/v1/members").json()["members"]
        if each["id"] in bundled_league().ids()
    }
    for framework in ("tf2", "torch"):
        body = {"moves": "44", "agent": members[framework]}
        with ThreadPoolExecutor() as threads:  # Both processes import TensorFlow meanwhile.
            reply = threads.submit(client.post, "/v1/move", json=body)
            expected = c4league.load_agent(members[framework]).move("44").model_dump()
        assert reply.result().json() == expected


def test_a_damaged_member_is_refused_by_name_while_the_others_answer(client, service_settings):
    missing, altered, whole = (publish_untrained(service_settings.league, "hurt") for _ in range(3))
    (missing.folder / "policy_state.msgpck").unlink()
    (altered.folder / "rllib_checkpoint.json").write_text("{}")
    for member, cause in ((missing, "is missing"), (altered, "has been altered")):
        response = client.post("/v1/move", json={"agent": member.id})
        error = response.json()["error"]
        assert (response.status_code, error["code"]) == (503, "member_unloadable")
        assert member.id in error["message"]
        assert cause in error["message"]
    assert client.post("/v1/move", json={"agent": whole.id}).status_code == 200


def test_a_bad_position_fails_in_its_own_slot(client):
    positions = [{"moves": "44"}, {"moves": "8"}, {"moves": "1212121"}, {"move": "4"}, 7, {}]
    results = client.post("/v1/move/batch", json={"agent": "best@5", "positions": positions}).json()
    codes = [each.get("error", {}).get("code") for each in results["results"]]
    assert codes == [None, "bad_position", "game_over", "bad_request", "bad_request", None]
    assert results["results"][5] == client.post("/v1/move", json={"agent": "best@5"}).json()
    assert client.post("/v1/move/batch", json={"positions": []}).json() == {"results": []}


def test_a_finished_game_has_a_position(client):
    reply = client.post("/v1/position", json={"moves": "1212121"}).json()
    assert (reply["status"], reply["legal_columns"], reply["to_move"]) == ("first_wins", [], 2)
    assert [row[:2] for row in reply["board"]] == [[0, 0], [0, 0], [1, 0], [1, 2], [1, 2], [1, 2]]


def test_analysis_marks_the_move_that_threw_the_game(client):
    def analysis(moves, agent="negamax-4"):
        return client.post("/v1/analysis", json={"moves": moves, "agent": agent}).json()["moves"]

    moves = analysis("1212121")
    assert [move["column"] for move in moves] == [1, 2, 1, 2, 1, 2, 1]
    assert [move["mistake"] for move in moves] == [False] * 5 + [True, False]
    assert (moves[5]["best_column"], moves[5]["value"], moves[6]["value"]) == (1, 0, 1)
    assert analysis("1212123", "best@50")[-1]["mistake"]
    assert (len(analysis(DRAWN_GAME, "best@50")), analysis("")) == (42, [])
    valueless = {"column": 4, "value": None, "mistake": False, "value_after": None}
    assert analysis("44", "random")[0].items() >= valueless.items()


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "cause"),
    [
        ("move", {"moves": "4444444"}, 422, "bad_position", "move 7 drops into column 4"),
        ("move", {"move": "4453"}, 422, "bad_request", "moves"),
        ("move?move=4453", {}, 422, "bad_request", "moves"),
        ("move", {"moves": "4", "actions": [3]}, 422, "bad_request", "one of"),
        ("move", {"moves": "1212121"}, 409, "game_over", "first player has won"),
        ("move", {"agent": "bets"}, 404, "unknown_agent", "best"),
        ("move", {"agent": "/etc"}, 404, "unknown_agent", "/etc"),
        ("move", {"agent": "http://127.0.0.1:1"}, 404, "unknown_agent", "command line"),
        ("connectx/best", {"state": {}}, 422, "bad_request", "state.observation.board"),
        ("connectx/best", {"state": {}, "configuration": {"inarow": 7}}, 422, "bad_request", "7"),
        pytest.param("move", "[" + "[]," * 10**6, 422, "over_limit", "values", id="many"),
        ("move", {"agent": 5}, 422, "bad_request", "agent"),
        ("move", {"agent": "best@100001"}, 422, "over_limit", "100,000"),
        ("move", {"temperature": -1}, 422, "bad_request", "temperature"),
        ("move", {"seed": True}, 422, "bad_request", "seed"),
        ("move", '{"temperature": NaN}', 422, "bad_request", "temperature"),
        ("move", '{"moves": 1e400}', 422, "bad_position", "moves"),
        ("move", '{"\\ud800": 1}', 422, "bad_request", "not a field"),
        ("move", '{"moves": "\\ud800"}', 422, "bad_position", "move 1"),
        ("move", '{"moves": "4", "moves": "5"}', 422, "bad_request", "twice"),
        ("move", "moves=4453", 422, "bad_request", "not JSON"),
        ("move", "[4]", 422, "bad_request", "JSON object"),
        pytest.param("move", "[" * 100_000, 422, "bad_request", "depth", id="deep"),
        pytest.param("move", " " * 9_000_000, 413, "too_large", "8 MB", id="large"),
        ("move/batch", {}, 422, "bad_request", "positions"),
        ("move/batch", {"positions": [{}] * 10_001}, 422, "over_limit", "10,000"),
        (
            "move/batch",
            {"agent": "best@100000", "positions": [{}] * 101},
            422,
            "over_limit",
            "request",
        ),
        ("analysis", {"board": [0] * 42}, 422, "bad_request", "order of the moves"),
        ("members", {}, 405, "method_not_allowed", "POST"),
        ("nothing", {}, 404, "not_found", "/v1/nothing"),
    ],
)
def test_every_error_has_our_shape_and_names_its_cause(client, path, body, status, code, cause):
    response = client.post(
        f"/v1/{path}", content=body if isinstance(body, str) else json.dumps(body)
    )
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (status, code)
    assert set(error) == {"code", "message", "field"}
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("agent", "rules", "given"),
    [
        ("small-v1@0", "5x4", {}),
        ("large-v1@20", "8x7", {"rules": " 8 X 7 x4"}),
        ("best@5", "5x4", {"rules": "5x4"}),
        ("perfect", "5x4", {"rules": "5x4"}),
        ("random", "9x9x6", {"rules": "9x9x6"}),
        ("negamax-3", "6x7x4", {"rules": "columns=6,rows=7,x_in_row=4"}),
    ],
)
def test_another_board_gets_the_move_that_python_gives(
    client, service_settings, agent, rules, given
):
    asked = given | {"agent": agent, "moves": "335", "seed": 1}
    player = c4league.load_agent(agent, service_settings.league.folder, rules=rules)
    reply = client.post("/v1/move", json=asked).json()
    assert reply == client.get("/v1/move", params=asked).json()
    assert reply == player.move("335", seed=1).model_dump()
    assert (reply["rules"], len(reply["columns"])) == (rules, int(rules[0]))
    analysis = client.post("/v1/analysis", json=asked).json()
    assert (analysis["rules"], len(analysis["moves"])) == (rules, 3)


def test_a_position_follows_its_rules(client):
    reply = client.get("/v1/position?rules=9x4x3&moves=98989").json()
    assert (reply["rules"], reply["winning_cells"]) == ("9x4x3", ["i1", "i2", "i3"])
    again = client.post("/v1/position", json={"rules": "9x4x3", "board": reply["board"]}).json()
    assert again == reply | {"moves": None}


def test_listings_are_of_one_set_of_rules_and_the_usual_by_default(client):
    def listed(query):
        return {(m["id"], m["rules"]) for m in client.get(f"/v1/members{query}").json()["members"]}

    boards = {each.pop("name"): each for each in client.get("/v1/rules").json()["rules"]}
    assert boards["5x4"].items() >= {"columns": 5, "rows": 4, "in_a_row": 4}.items()
    assert {name: len(listed(f"?rules={name}")) for name in boards} == {
        name: each["members"] for name, each in boards.items()
    }
    assert {rules for _, rules in listed("")} == {"7x6"}
    assert listed("?rules=9x9x3") == set()
    assert client.get("/v1/members/small-v1").json()["rules"] == "5x4"
    assert client.get("/v1/members/best?rules=5x4").json()["rules"] == "5x4"
    for level in client.get("/v1/levels?rules=5x4").json()["levels"]:
        asked = {"agent": level["agent"], "rules": "5x4"}
        assert client.post("/v1/move", json=asked).json()["rules"] == "5x4"


@pytest.mark.parametrize(
    ("path", "status", "causes"),
    [
        ("move?rules=6x7", 422, ["7x6", "6x7x4"]),
        ("solve?rules=10x6", 422, ["4 to 9 columns"]),
        ("position?rules=", 422, ["not a set of rules"]),
        ("levels?rules=big", 422, ["big"]),
        ("move?agent=small-v1&rules=7x6", 422, ["5x4", "7x6"]),
        ("analysis?agent=small-v1&rules=8x7", 422, ["5x4", "8x7"]),
        ("members/small-v1?rules=8x7", 422, ["5x4", "8x7"]),
        ("move?agent=small-v1&moves=6", 422, ["1 to 5"]),
        ("move?rules=9x9x3", 404, ["9x9x3", "5x4"]),
        ("puzzle?rules=8x7", 422, ["7x6", "8x7"]),
    ],
)
def test_an_error_about_rules_names_them(client, path, status, causes):
    response = client.get(f"/v1/{path}")
    assert response.status_code == status
    assert all(cause in response.json()["error"]["message"] for cause in causes)
