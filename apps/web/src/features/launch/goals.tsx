import { BrainCircuit, FileSpreadsheet, Gauge } from "lucide-react";
import Link from "next/link";

const GOALS = [
  {
    title: "Train an agent",
    href: "/runs/new?mode=train",
    Icon: BrainCircuit,
    text: "An LLM writes training jobs for small models. Each job really runs, and the LLM learns from how much it taught.",
    needs: "The first takes a few minutes here, for nothing.",
  },
  {
    title: "Measure an LLM",
    href: "/runs/new?mode=evaluate#suite=hard",
    Icon: Gauge,
    text: "A model plays a fixed contest of writing such jobs, and is ranked on the leaderboard. It is not trained.",
    needs: "It needs a chat API's key, or an open model.",
  },
  {
    title: "Get a small model",
    href: "/add-task",
    Icon: FileSpreadsheet,
    text: "From your own examples to a model that you can try, serve and download, scored beside honest baselines.",
    needs: "It needs a file of inputs and answers.",
  },
];

export function Goals() {
  return (
    <nav aria-label="Goals" className="grid gap-4 md:grid-cols-3">
      {GOALS.map(({ title, href, Icon, text, needs }) => (
        <Link
          key={href}
          href={href}
          className="flex flex-col gap-2 rounded-lg border bg-surface p-5 hover:border-accent"
        >
          <Icon aria-hidden className="size-6 text-accent" />
          <h2 className="font-semibold text-base">{title}</h2>
          <p>{text}</p>
          <p className="mt-auto pt-2 text-muted text-xs">{needs}</p>
        </Link>
      ))}
    </nav>
  );
}
