const REWARD = "What an episode earns, from about 0 to 1: for a valid job, for what the job teaches, and for speed.";
const HIDDEN = "How often the model that a job trained is right, on items that the agent never sees.";
const HELD_OUT = "Tasks that the agent is scored on and never trained on. They show whether its skill carries over.";
const EPISODE = "One try by the agent at one task: it writes a training job, and submits it.";
const STEP = "One update of the agent, from a batch of groups of episodes.";
const BASELINE = "A base model's score before any training.";

/** By the label that a card, a figure or a column gives the term. */
export const GLOSSARY = new Map(
  Object.entries({
    Reward: REWARD,
    Instance: "One drawing of a task, with hidden facts, data and a starting job of its own.",
    "Starting job": "The mean hidden score of the job that the agent was given. It earns 0.",
    "Solved job": "The mean hidden score of a job that knows the instance's facts. It earns 1.",
    Gain: "What a playbook adds to the reward, on problems that had no part in writing it or in keeping it.",
    Components: "The reward's weighted parts. They add up to it.",
    Validation: "1 for a job that is valid at the first attempt, and less for each attempt more.",
    Quality: "What the job taught: mostly its uplift, and partly its hidden score.",
    Speed: "The uplift, times the share of its time or tokens that the job left unused.",
    Verbosity: "The token penalty, for each thousand tokens that the agent wrote.",
    "Tokens written": "By the agent in an episode, with its reasoning.",
    "KL from the start": "How far the agent has moved from the run's first checkpoint, in nats a token.",
    "Capped tokens": "Those that the agent has come to favour by more than maxRatio since it wrote them.",
    Uplift: "How much of the way from the best baseline to a perfect score a job went.",
    Advantage: "An episode's reward minus its group's mean. The agent moves towards the episodes above 0.",
    "Hidden score": HIDDEN,
    "Latest hidden score": HIDDEN,
    "Selection score": "How often a job's model is right, on the items that are used to choose. So it may flatter.",
    "Held-out reward": HELD_OUT,
    "Held-out family": HELD_OUT,
    Episode: EPISODE,
    Episodes: EPISODE,
    Step: STEP,
    Steps: STEP,
    Attempts: "Calls to submit_job. A job that is refused may be mended, and submitted again.",
    Baselines: BASELINE,
    "Best baseline": "The untrained score of the best base model. A job has to beat it.",
    "Base model": "The small model that a job starts from, and trains.",
    Funnel: "How many episodes got how far, from starting to beating the baseline.",
    Forecast: "What the run has spent, with the estimate of what it has left to do.",
    KL: "How far the agent that was updated had moved from the one that wrote the episodes.",
    "KL to the sampler": "How far the agent that was updated had moved from the one that wrote the episodes.",
    Entropy: "How varied the agent's writing is. Near 0, it has stopped exploring.",
    "Gradient norm": "The size of a step's gradient, before it is clipped.",
    "Off-policy lag": "How many steps old the agent was that wrote a step's episodes.",
    "Groups with no signal": "Groups whose episodes all earned the same, and so teach the agent nothing.",
    Arm: "One choice of the settings that a study varies, played with each of its seeds.",
    Seeds: "Runs that differ only by chance. Their spread says how much of a difference is luck.",
    Difference: "Taken seed by seed, with its 95% interval. If that includes 0, it could be luck.",
  }),
);
