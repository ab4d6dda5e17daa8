"""Training jobs on RLlib, which publish members into a league."""

from c4league.moved import keep_importable, keep_names

# Stored runs pickle classes from the first two.
keep_importable(
    __name__,
    run_callback="runs.callback",
    settings="released.settings",
    options="released.options",
    launch="released.jobs",
    run="runs.trial",
    open_spiel_game="play.game",
    **{name: f"play.{name}" for name in ("pool", "publishing")},
    **{
        name: f"runs.{name}"
        for name in ("curves", "failures", "folder", "progress", "settings_file")
    },
)
_JOBS = ("league", "restored", "central_critic", "shared_weights")
keep_names(
    {
        f"c4train.{module}:{name}": f"c4train.released.{home}:{name}"
        for module, home, names in (
            ("command", "commands", "league restored_opponent central_critic shared_weights"),
            ("league.job", "jobs", "league_job league_settings"),
            ("restored.job", "jobs", "restored_job"),
            ("restored.job", "settings", "RestoredSettings"),
            ("central_critic.job", "jobs", "central_critic_job"),
            ("central_critic.job", "settings", "CriticSettings"),
            ("shared_weights.job", "jobs", "shared_weights_job"),
            ("shared_weights.job", "settings", "SharedSettings"),
            *((f"{job}.config", "jobs", "build_config") for job in _JOBS),
        )
        for name in names.split()
    }
    | {"c4train.league.sparring:exploitability": "c4train.league.sparring:lead_over"}
)
