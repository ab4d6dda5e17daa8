"""Play submission.py against Kaggle's negamax in Kaggle's own runner, with its own clock."""

from kaggle_environments import make

game = make("connectx")
game.run(["submission.py", "negamax"])
print(f"submission.py: {game.state[0].status}, with the reward {game.state[0].reward}")
raise SystemExit(game.state[0].status != "DONE")
