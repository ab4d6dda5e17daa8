"""Training jobs on RLlib, which publish members into a league."""

from c4league.moved import keep_importable

# Stored runs pickle classes from the first two.
keep_importable(
    __name__,
    run_callback="runs.callback",
    settings="released",
    run="runs.trial",
    open_spiel_game="play.game",
    **{name: f"play.{name}" for name in ("pool", "publishing")},
    **{
        name: f"runs.{name}"
        for name in ("curves", "failures", "folder", "launch", "progress", "settings_file")
    },
)
