"""Request bodies. Ours are camelCase on the wire; the chat endpoint follows OpenAI's names."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

Json = dict[str, Any]


class Body(BaseModel):
    # Unknown keys are refused: a silently ignored top_p would look as if it had been honoured.
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid", frozen=True)


class Lora(Body):
    rank: int = Field(gt=0)
    alpha: float = Field(gt=0)
    target_modules: tuple[str, ...] = Field(min_length=1)


class Stage(Body):
    method: Literal["grpo", "sft", "classify"] = "grpo"
    steps: int = Field(gt=0)
    learning_rate: float = Field(ge=0)
    groups_per_step: int = Field(gt=0)
    group_size: int = Field(gt=1)
    max_turns: int = Field(gt=0)
    max_tokens: int = Field(gt=0)
    lora_rank: int = Field(ge=0)


class PrimeRlSettings(Body):
    temperature: float = Field(default=1.0, gt=0)
    optimizer: Literal["adamw", "sgd", "muon"] = "adamw"
    algorithm: Literal["grpo", "max_rl"] = "grpo"
    scheduler: Literal["constant", "linear", "cosine"] = "constant"
    loss: Literal["default", "ipo"] = "default"


class Labels(Body):
    names: list[str] = Field(min_length=1)
    is_multi: bool


class Fit(Body):
    """Training is shortened so that it, and the scoring of `reserved_items`, take these seconds."""

    seconds: float = Field(ge=0)
    reserved_items: int = Field(default=0, ge=0)
    # In steps: how often weights are kept, for the worker to choose among.
    point_every: int | None = Field(default=None, gt=0)
    # Shares of the training at which weights are kept too, for the worker to tell whether it is worth going on.
    checks: list[float] = []


class JobSpec(Body):
    base_model: str
    seed: int
    stages: list[Stage] = Field(min_length=1)
    prime_rl: PrimeRlSettings = PrimeRlSettings()
    system_prompt: str
    tools: list[Json]
    thinking: bool = False
    # Whether the environment answers a reply with no call, in the user's turn.
    talks: bool = False
    max_context_tokens: int = Field(gt=0)
    time_limit_seconds: float = Field(gt=0)
    token_limit: int | None = Field(default=None, gt=0)
    step_limit: int | None = Field(default=None, gt=0)
    fit: Fit | None = None
    # For the method classify, and only for it.
    labels: Labels | None = None
    # With this, prime-rl trains the job.
    prime_rl_toml: str | None = None


class LengthsRequest(Body):
    model: str
    # One that ends with a reply is measured as a demonstration, and any other as a prompt.
    conversations: list[list[Json]]
    tools: list[Json]
    thinking: bool


class CallsReply(Body):
    results: list[Any]
    sandbox_seconds: float = Field(ge=0)


class MakesCheckpoint(Body):
    # How long a hosted service keeps the new checkpoint. Our own runtime's are in the worker's database.
    keep_seconds: int | None = Field(default=None, gt=0)


class NewCheckpoint(MakesCheckpoint):
    base_model: str
    lora: Lora
    seed: int


class OfCheckpoint(Body):
    checkpoint: str


class SampleRequest(Body):
    checkpoint: str
    prior_token_ids: list[int]
    # After the first turn, they begin with the reply that the prior ids end with.
    new_messages: list[Json] = Field(min_length=1)
    tools: list[Json]
    temperature: float = Field(gt=0)
    max_tokens: int = Field(gt=0)
    max_context_tokens: int = Field(gt=0)
    seed: int
    thinking: bool = False
    turn_id: str | None = None


class Trajectory(Body):
    """A conversation as the sampler saw it. A logprob is None where the token was given, not sampled."""

    token_ids: list[int]
    logprobs: list[float | None]
    advantage: float = Field(allow_inf_nan=False)

    @model_validator(mode="after")
    def check_alignment(self) -> Self:
        if len(self.token_ids) != len(self.logprobs):
            raise ValueError("tokenIds and logprobs differ in length")
        if self.logprobs and self.logprobs[0] is not None:
            raise ValueError("the first token cannot have been sampled")
        return self

    @property
    def sampled_count(self) -> int:
        return len(self.logprobs) - self.logprobs.count(None)


class UpdateRequest(MakesCheckpoint):
    checkpoint: str
    trajectories: list[Trajectory]
    loss: Literal["importance_sampling", "ppo"]
    learning_rate: float = Field(ge=0)
    temperature: float = Field(gt=0)
    # The checkpoint that the KL penalty pulls towards.
    reference: str | None = None
    kl_penalty: float = Field(default=0, ge=0)
    # For each of these two, 0 is no limit. The norm is that of the mean gradient of the sampled tokens.
    max_grad_norm: float = Field(default=0, ge=0)
    max_ratio: float = Field(default=0, ge=0)


class Demonstration(Body):
    messages: list[Json]
    tools: list[Json]


class ImitateRequest(MakesCheckpoint):
    checkpoint: str
    demonstrations: list[Demonstration] = Field(min_length=1)
    learning_rate: float = Field(ge=0)
    thinking: bool
    max_context_tokens: int = Field(gt=0)
    # The last step leaves its optimizer's state behind, as GRPO's gradients have another scale.
    is_last: bool


class TemplateOptions(BaseModel):
    enable_thinking: bool = False


class ChatRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str
    messages: list[Json] = Field(min_length=1)
    tools: list[Json] = []
    temperature: float = Field(default=1.0, ge=0)
    max_tokens: int = Field(default=512, gt=0)
    seed: int | None = None
    stream: Literal[False] = False
    chat_template_kwargs: TemplateOptions = TemplateOptions()
    # Ours: the ids of the conversation up to its last reply, which are then used in place of its text.
    prior_token_ids: list[int] = []
    return_token_ids: bool = False
    # Ours: the reply must be one of these.
    choices: list[str] = []
