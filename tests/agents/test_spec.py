import pytest

from c4league.errors import BadRequest, OverLimit, UnknownAgent
from c4league.league.store import League
from c4league.names.resolving import resolve
from tests.support import publish_untrained


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    league = League.open(tmp_path_factory.mktemp("league"), bundled=False)
    for seed in range(2):
        publish_untrained(league, seed=seed)
    return league


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("toy-v1", "toy-v1@0"),
        (" Toy-V1@007\n", "toy-v1@7"),
        ("toy-v1@5~0.50", "toy-v1@5~0.5"),
        ("toy-v1~1", "toy-v1@0~1"),
        ("toy-v1@5~0", "toy-v1@5"),
        ("best", "toy-v2@1000"),
        (None, "toy-v2@1000"),
        ("best@0", "toy-v2@0"),
        ("toy-v1@200ms", "toy-v1@200ms"),
        ("toy-v1@ 0.25 S~1", "toy-v1@250ms~1"),
        ("best@2000ms", "toy-v2@2s"),
        ("Random", "random"),
        ("negamax-10", "negamax-10"),
        ("mcts-100000", "mcts-100000"),
    ],
)
def test_a_name_resolves_to_one_spelling(toys, text, name):
    assert resolve(text, toys).name == name


@pytest.mark.parametrize(
    ("text", "error"),
    [
        *[(text, BadRequest) for text in ("", "toy-v1@", "toy-v1@-1", "toy-v1@1.5", "random@5")],
        *[(text, BadRequest) for text in ("toy-v1~nan", "toy-v1~-1", "negamax", "mcts-0")],
        *[(text, OverLimit) for text in ("best@100001", "negamax-11", "mcts-" + "9" * 900)],
        *[("best@0ms", BadRequest), ("best@2m", BadRequest), ("best@11s", OverLimit)],
        *[(text, UnknownAgent) for text in ("toy-v3", "../league/toy-v1", "matches", "a\0b")],
    ],
)
def test_a_bad_name_is_refused(toys, text, error):
    with pytest.raises(error) as caught:
        resolve(text, toys)
    assert type(caught.value) is error


def test_a_folder_is_an_agent_only_where_folders_are_allowed(toys, league):
    text = f"{toys.folder / 'toy-v1'}@3"
    assert resolve(text, toys, allow_folders=True) == resolve("toy-v1@3", toys)
    assert not resolve(text, league, allow_folders=True).in_league
    with pytest.raises(UnknownAgent):
        resolve(text, toys)
