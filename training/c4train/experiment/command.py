"""`c4league experiment`. Light to import, so that `--help` is quick."""

from pathlib import Path

from c4league.commands.options import DEFAULT_LEAGUE, Address, Json, LeagueOptions, Switch


def experiment(
    file: Path,
    /,
    *,
    runs: Path = Path("runs"),
    parallel: int | None = None,
    redo: Switch = False,
    keep: Switch = False,
    report_only: Switch = False,
    address: Address = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Train variants of `train league` at equal CPU time, and compare them over seeds.

    The same command goes on where it stopped. The league is only read, for the members that
    variants name.

    Parameters
    ----------
    file
        A TOML file with `seeds`, `cpu_minutes`, and a table `[variants.NAME]` of flags for each.
    runs
        Everything is written to RUNS/experiments/NAME, where NAME is the file's.
    parallel
        The most runs at once; by default, as many as the cores or the cluster allow.
    redo
        Delete the runs that are damaged, or had other settings, files or code; train them again.
    keep
        Go on with the runs that other code trained. The report marks them.
    report_only
        Train nothing, and report on the runs that are finished.
    """
    from c4train.experiment.conduct import Request, conduct

    request = Request(file, options.open(), runs, parallel, redo, keep, report_only, address)
    conduct(request, json)
