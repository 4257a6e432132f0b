export const TONES = {
  neutral: "bg-sunken text-muted",
  active: "bg-accent/10 text-accent",
  good: "bg-good/10 text-good",
  warn: "bg-warn/10 text-warn",
  bad: "bg-bad/10 text-bad",
} as const;
export type Tone = keyof typeof TONES;
