# /// script
# dependencies = ["textarena==0.7.4"]
# ///
"""A TextArena game as a task: trainwright task add guess_the_number.py --name guess"""

import random
from collections.abc import Callable
from typing import Any

import textarena

DESCRIPTION = "Play TextArena's GuessTheNumber-v0-raw, with 7 numbers and 3 guesses. Only a win earns 1."
SYSTEM_PROMPT = "Reply with your move alone."
NUMBERS, GUESSES = 7, 3

Example = dict[str, Any]


def start(example: Example) -> Any:
    low = example["low"]
    game = textarena.make("GuessTheNumber-v0-raw", min_number=low, max_number=low + NUMBERS - 1, max_turns=GUESSES)
    game.reset(num_players=1, seed=example["seed"])
    game.opening = news(game)
    return game


def news(game: Any) -> str:
    """What the game has said since it was last asked."""
    _, messages = game.get_observation()
    return "\n".join(text for sender, text, _ in messages if sender == textarena.GAME_ID)


def make_example(rng: random.Random) -> Example:
    # Games with different ranges have different prompts, by which the hidden ones are kept out of training.
    example = {"low": rng.randrange(1, 990), "seed": rng.randrange(2**31)}
    return {**example, "prompt": start(example).opening}


def respond(example: Example, game: Any, reply: str) -> str | None:
    is_over, _ = game.step(reply)
    return None if is_over else news(game)


def reward(example: Example, messages: list[Example], game: Any) -> float:
    rewards, _ = game.close()
    return float(rewards == {0: 1})


def solve(example: Example, call: object, say: Callable[[str], str | None]) -> None:
    """Optional. It halves the range at each turn, for SFT to learn from."""
    low, high = example["low"], example["low"] + NUMBERS - 1
    while hint := say(f"[{(guess := (low + high) // 2)}]"):
        low, high = (guess + 1, high) if "higher" in hint else (low, guess - 1)
