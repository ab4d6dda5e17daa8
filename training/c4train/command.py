"""`c4league train`: one short function for each job."""

from typing import Annotated

from cyclopts import App, Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league.settings import LeagueSettings
from c4train.restored.settings import RestoredOpponentSettings
from c4train.runs.settings_file import apply_file
from c4train.shared_weights.settings import SharedWeightsSettings

FLAGS = Parameter(name="*")
Unused = Annotated[LeagueOptions, Parameter(show=False)]  # Every command takes --league.

train = App(name="train", help="Run a training job.", config=apply_file)


@train.command(name="league")
def train_league(
    *,
    flags: Annotated[LeagueSettings, FLAGS] = LeagueSettings(),
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """League self-play: train one learner against a growing pool of its own snapshots.

    Runs for ten minutes, on all cores, unless told otherwise.
    """
    from c4train.league.job import LeagueRun
    from c4train.runs.launch import launch

    launch(LeagueRun(flags, options.open_for_writing()), json)


@train.command(name="restored-opponent")
def train_restored_opponent(
    *,
    flags: Annotated[RestoredOpponentSettings, FLAGS] = RestoredOpponentSettings(),
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Train torch SAC against a frozen policy, restored from a member's checkpoint.

    Runs for 10 iterations, with one worker, unless told otherwise.
    """
    from c4train.restored.job import RestoredRun
    from c4train.runs.launch import launch

    launch(RestoredRun(flags, options.open_for_writing()), json)


@train.command(name="central-critic")
def train_central_critic(
    *,
    flags: Annotated[CentralCriticSettings, FLAGS] = CentralCriticSettings(),
    json: Json = False,
    options: Unused = DEFAULT_LEAGUE,
) -> None:
    """PPO on the two-step cooperative game, with critics that see the partner.

    Stops at the reward, or after 100 iterations or 100,000 steps unless told otherwise.
    """
    from c4train.central_critic.job import CentralCriticRun
    from c4train.runs.launch import launch

    last = launch(run := CentralCriticRun(flags.with_gpus_from_environment()), json)
    if flags.as_test:
        run.require_goal(last)


@train.command(name="shared-weights")
def train_shared_weights(
    *,
    flags: Annotated[SharedWeightsSettings, FLAGS] = SharedWeightsSettings(),
    json: Json = False,
    options: Unused = DEFAULT_LEAGUE,
) -> None:
    """PPO on several CartPoles, with policies that share their first layer.

    Runs for 20 iterations unless told otherwise.
    """
    from c4train.runs.launch import launch
    from c4train.shared_weights.job import SharedWeightsRun

    launch(SharedWeightsRun(flags.with_gpus_from_environment()), json)
