/** Exact inference over a few yes-or-no unknowns. A hypothesis is a number, with a bit for each. */
import { sum } from "@trainwright/core";

export const bitOf = (hypothesis: number, place: number): number => (hypothesis >> place) & 1;

export class Posterior {
  private weights: number[];

  constructor(private readonly hypotheses: number[]) {
    this.weights = hypotheses.map(() => 1 / hypotheses.length);
  }

  observe(likelihood: (hypothesis: number) => number): void {
    const raw = this.hypotheses.map((hypothesis, index) => Number(this.weights[index]) * likelihood(hypothesis));
    const total = sum(raw);
    this.weights = raw.map((weight) => weight / total);
  }

  /** Each of these bits at its likelier value. */
  bestGuess(bits: number): number {
    const chanceOf = (place: number) =>
      sum(this.hypotheses.map((each, index) => bitOf(each, place) * Number(this.weights[index])));
    return sum(Array.from({ length: bits }, (_, place) => Number(chanceOf(place) > 0.5) << place));
  }

  likeliest(): number {
    const most = this.weights.reduce((a, b) => Math.max(a, b));
    return Number(this.hypotheses[this.weights.indexOf(most)]);
  }

  /** The question whose answer is hardest to foresee. Each reveals the bits of its mask. */
  mostTelling<T extends { mask: number }>(questions: T[]): T {
    const entropies = questions.map(({ mask }) => {
      const chances = new Map<number, number>();
      for (const [index, each] of this.hypotheses.entries())
        chances.set(each & mask, (chances.get(each & mask) ?? 0) + Number(this.weights[index]));
      return -sum([...chances.values()].map((chance) => chance && chance * Math.log(chance)));
    });
    return questions[entropies.indexOf(Math.max(...entropies))] as T;
  }
}
