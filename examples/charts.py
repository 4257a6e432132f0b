"""python charts.py RUN.parquet: rebuilds the charts of a run's page from its export. It needs pandas and pyarrow."""

import json
import sys

import pandas as pd

STAGES = ["started", "submitted", "valid", "trained", "beatBaseline"]


def scores(episodes: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The baseline is that of the jobs that trained, where any did."""
    groups = episodes.assign(ofTrained=episodes.bestPre.where(episodes.post.notna())).groupby(by)
    return groups[["reward", "post"]].mean().assign(baseline=groups.ofTrained.mean().fillna(groups.bestPre.mean()))


def charts(export: pd.DataFrame) -> dict[str, pd.DataFrame]:
    [config] = export.attrs["configs"].values()
    every = export[export.stepEndedAt.notna()].astype({"step": int})
    scored = every[every.reward.notna()]
    valid = scored[scored.jobId.notna()]
    steps, groups = every.groupby("step"), every.drop_duplicates("group")
    update = steps.first()

    def mean(values: pd.Series) -> pd.Series:
        return values.astype(float).groupby(every.step).mean()

    def shares(names: pd.Series) -> pd.DataFrame:
        counts = pd.get_dummies(names.explode()).groupby(valid.step).sum()
        return counts.div(valid.groupby("step").size(), axis="index")

    def quartile(share: float) -> pd.Series:
        return steps.learningRate.apply(lambda rates: rates.where(rates.rank(method="max", pct=True) >= share).min())

    weights = {term: config["reward"][f"{term}Weight"] for term in ("validation", "quality", "speed")}
    weights |= {"penalty": 1, "verbosity": 1}
    reached = [every.status.notna(), every.attempts > 0, every.jobId.notna(), every.post.notna(), every.uplift > 0]
    # Of a playbook's scoring groups, those with a role are on the run's own tasks.
    held_out = export[export.isHeldOut & export.reindex(columns=["role"]).role.isna()]
    by_task = pd.crosstab(groups.step, groups.task).cumsum()
    figures = {
        "Reward": {"reward": steps.reward.mean(), "spread": steps.reward.std(ddof=0), "idle": steps.idleReward.mean()},
        "Components": steps[list(weights)].mean() * pd.Series(weights),
        "Hidden score": scores(every, ["step"]).drop(columns="reward").assign(postCutOff=steps.postCutOff.mean()),
        "Held-out family": scores(held_out, ["checkpoint", "family"]),
        "By family": scores(every, ["step", "family"]),
        "Funnel": pd.concat(reached, axis="columns", keys=STAGES).groupby(every.step).sum(),
        "Valid jobs": {
            "in the end": mean(scored.jobId.notna()),
            "at the first attempt": mean(scored.jobId.notna() & (scored.attempts == 1)),
        },
        "Tokens written": steps[["writtenTokens"]].mean(),
        "Base model": shares(valid.baseModel),
        "[prime_rl] keys": shares(valid.primeRlKeys),
        "Reads the baselines": {"share": mean(scored.usedBaselines)},
        "Learning rate of jobs": {"low": quartile(0.25), "median": quartile(0.5), "high": quartile(0.75)},
        "Attempts": {"attempts": mean(scored.attempts[scored.attempts > 0])},
        "KL": update[["updateKl"]],
        "Off-policy lag": {"lag": mean(every.step - 1 - every.checkpoint)},
        "Entropy": update[["updateEntropy"]],
        "Gradient norm": {"norm": update.updateGradNorm / update.updateTokens},
        "Learning rate": update[["updateLearningRate"]],
        "Advantage": {"size": mean(every.advantage.abs())},
        "Capped tokens": update[["updateCappedShare"]],
        "KL from the start": update[["updateReferenceKl"]],
        "Groups by task": by_task.div(by_task.sum(axis="columns"), axis="index"),
        "Groups with no signal": {"share": 1 - mean(every.hasSignal)},
        "Cost by step": steps[["nodeCostUsd", "turnsCostUsd"]].sum(skipna=False).join(update.updateCostUsd),
    }
    return {title: pd.DataFrame(figure) for title, figure in figures.items()}


if __name__ == "__main__":
    rebuilt = charts(pd.read_parquet(sys.argv[1]))
    points = {
        title: chart.reset_index().to_json(orient="records", double_precision=15) for title, chart in rebuilt.items()
    }
    print(json.dumps({title: json.loads(text) for title, text in points.items()}, indent=1))
