export * from "./client.ts";
export * from "./columns.ts";
export type {
  BaselineKind,
  Episode,
  EpisodeStatus,
  Eval,
  Group,
  Job,
  JobStatus,
  Node,
  NodePhase,
  NodeState,
  Prisma,
  RunStatus,
} from "./generated/client.ts";
export * from "./not-found.ts";
export * from "./store/access.ts";
export * from "./store/adapter-copies.ts";
export * from "./store/artifacts.ts";
export * from "./store/baselines.ts";
export * from "./store/budget.ts";
export * from "./store/deletions.ts";
export * from "./store/demonstrations.ts";
export * from "./store/diagnoses.ts";
export * from "./store/discards.ts";
export * from "./store/episode-index.ts";
export * from "./store/episodes.ts";
export * from "./store/evals.ts";
export * from "./store/gpu-results.ts";
export * from "./store/groups.ts";
export * from "./store/jobs.ts";
export * from "./store/leases.ts";
export * from "./store/ledger.ts";
export * from "./store/meter.ts";
export * from "./store/models.ts";
export * from "./store/nodes.ts";
export * from "./store/own-nodes.ts";
export * from "./store/playbooks.ts";
export * from "./store/pods.ts";
export * from "./store/prune.ts";
export * from "./store/references.ts";
export * from "./store/rescores.ts";
export * from "./store/run-records.ts";
export * from "./store/runs.ts";
export * from "./store/scales.ts";
export * from "./store/secret.ts";
export * from "./store/steps.ts";
export * from "./store/stop.ts";
export * from "./store/studies.ts";
export * from "./store/task-ids.ts";
export * from "./store/tasks.ts";
export * from "./store/tracking.ts";
export * from "./store/transitions.ts";
export * from "./store/trials.ts";
export * from "./store/worker-requests.ts";
export * from "./views/comparison.ts";
export * from "./views/compute.ts";
export * from "./views/costs.ts";
export * from "./views/curves.ts";
export * from "./views/diagnosis.ts";
export * from "./views/episode-facts.ts";
export * from "./views/episode-search.ts";
export * from "./views/episodes.ts";
export * from "./views/evals.ts";
export * from "./views/experience.ts";
export * from "./views/head-to-head.ts";
export * from "./views/imitation.ts";
export * from "./views/jobs.ts";
export * from "./views/leaderboard.ts";
export * from "./views/models.ts";
export * from "./views/new-events.ts";
export * from "./views/node-queue.ts";
export * from "./views/outside-play.ts";
export * from "./views/pace.ts";
export * from "./views/playbooks.ts";
export * from "./views/pod-demand.ts";
export * from "./views/progress.ts";
export * from "./views/runs.ts";
export * from "./views/scored-jobs.ts";
export * from "./views/studies.ts";
export * from "./views/summary.ts";
