"""`c4league train`: each job's own flags."""

from typing import Annotated, Literal

from cyclopts import App, Parameter

from c4league.options import DEFAULT_LEAGUE, Json, LeagueOptions
from c4train.options import DEFAULT_RUN, RunOptions
from c4train.settings_file import apply_file

Agents = Annotated[list[str] | None, Parameter(consume_multiple=1, negative=())]

train = App(name="train", help="Run a training job.", config=apply_file)


@train.command
def league(
    *,
    learner: Literal["search", "ppo"] | None = None,
    framework: Literal["torch", "tf2"] | None = None,
    win_rate_threshold: float | None = None,
    min_games: int | None = None,
    opponents: Agents = None,
    outside: Agents = None,
    matchmaking: Literal["uniform", "pfsp"] | None = None,
    exploit: str | None = None,
    exploiters: int | None = None,
    start_from: Annotated[str | None, Parameter(name="--from")] = None,
    width: int | None = None,
    blocks: int | None = None,
    simulations: int | None = None,
    json: Json = False,
    run_options: RunOptions = DEFAULT_RUN,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """League self-play: train one learner against a growing pool of its own snapshots.

    Runs for ten minutes, with a worker on each core, unless told otherwise.

    Parameters
    ----------
    learner
        search by default.
    framework
        torch by default; tf2 is for ppo.
    win_rate_threshold
        Publish a snapshot when the learner's score against the pool is above this.
    min_games
        ... over at least this many games against the pool since the last snapshot.
    opponents
        The agents that the pool starts with; random by default.
    outside
        Agents that progress is measured against; negamax-2 and negamax-6 by default.
    matchmaking
        How opponents are drawn: uniform (the default), or pfsp, which favours those that the
        learner still fails to beat.
    exploit
        Train against this one frozen member, and report how exploitable it is.
    exploiters
        Train this many exploiters in the course of the run; the successful ones join the pool.
    start_from
        Start from this member's weights.
    width
        The network's width, a multiple of 16.
    blocks
        The network's residual blocks.
    simulations
        For each move in the search learner's games.
    """
    from c4train.launch import launch
    from c4train.league.job import league_job

    flags = {
        "learner": learner,
        "framework": framework,
        "win_rate_threshold": win_rate_threshold,
        "min_games": min_games,
        "opponents": opponents,
        "outside": outside,
        "matchmaking": matchmaking,
        "exploit": exploit,
        "exploiters": exploiters,
        "from": start_from,
        "width": width,
        "blocks": blocks,
        "simulations": simulations,
    }
    launch(league_job(run_options, options.open_for_writing(), flags), json)


@train.command
def restored_opponent(
    *,
    opponent: str | None = None,
    train_iteration: Annotated[
        int | None, Parameter(name=["--train_iteration", "--train-iteration"])
    ] = None,
    json: Json = False,
    run_options: RunOptions = DEFAULT_RUN,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Train torch SAC against a frozen policy, restored from a member's checkpoint.

    Runs for 10 iterations unless told otherwise.

    Parameters
    ----------
    opponent
        Any member; by default a bundled TF2 PPO one.
    train_iteration
        Another name for --iterations.
    """
    from c4train.launch import launch
    from c4train.restored.job import restored_job

    run_options = run_options.also_given("--train_iteration", train_iteration)
    launch(restored_job(run_options, options.open_for_writing(), opponent), json)


@train.command
def central_critic(
    *,
    framework: Literal["torch", "tf2", "tfe", "tf"] | None = None,
    stop_iters: int | None = None,
    stop_timesteps: int | None = None,
    stop_reward: float = 7.99,
    as_test: Annotated[bool, Parameter(negative=())] = False,
    json: Json = False,
    run_options: RunOptions = DEFAULT_RUN,
    options: Annotated[LeagueOptions, Parameter(show=False)] = DEFAULT_LEAGUE,
) -> None:
    """PPO on the two-step cooperative game, with critics that see the partner.

    Stops at the reward, or after 100 iterations or 100,000 steps unless told otherwise.

    Parameters
    ----------
    framework
        torch by default; tfe means tf2.
    stop_iters
        Another name for --iterations.
    stop_timesteps
        Stop after this many steps.
    stop_reward
        Stop when the mean reward of an episode reaches this; 8 is the most.
    as_test
        Exit with status 1 if that reward isn't reached.
    """
    from c4train.central_critic.job import central_critic_job, require_reward
    from c4train.launch import launch

    run_options = run_options.also_given("--stop-iters", stop_iters).with_gpus_from_environment()
    chosen = "tf2" if framework == "tfe" else framework
    last = launch(central_critic_job(run_options, chosen, stop_timesteps, stop_reward), json)
    if as_test:
        require_reward(last, stop_reward)


@train.command
def shared_weights(
    *,
    framework: Literal["torch", "tf2"] | None = None,
    num_agents: int | None = None,
    num_policies: int | None = None,
    num_iters: int | None = None,
    simple: Annotated[bool | None, Parameter(negative=())] = None,
    json: Json = False,
    run_options: RunOptions = DEFAULT_RUN,
    options: Annotated[LeagueOptions, Parameter(show=False)] = DEFAULT_LEAGUE,
) -> None:
    """PPO on several CartPoles, with policies that share their first layer.

    Runs for 20 iterations unless told otherwise.

    Parameters
    ----------
    framework
        torch by default.
    num_agents
        How many CartPoles; 4 by default.
    num_policies
        How many policies they are mapped to at random; 2 by default.
    num_iters
        Another name for --iterations.
    simple
        Use RLlib's simple optimiser.
    """
    from c4train.launch import launch
    from c4train.shared_weights.job import shared_weights_job

    run_options = run_options.also_given("--num-iters", num_iters).with_gpus_from_environment()
    flags = {
        "framework": framework,
        "num_agents": num_agents,
        "num_policies": num_policies,
        "simple": simple,
    }
    launch(shared_weights_job(run_options, flags), json)
