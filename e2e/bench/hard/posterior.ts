/** Inference over a list of hypotheses, which start out equally likely. */
import { sum } from "@trainwright/core";

export class Posterior<H> {
  private weights: number[];

  constructor(private readonly hypotheses: H[]) {
    this.weights = hypotheses.map(() => 1 / hypotheses.length);
  }

  observe(likelihood: (hypothesis: H) => number): void {
    const raw = this.hypotheses.map((hypothesis, index) => Number(this.weights[index]) * likelihood(hypothesis));
    const total = sum(raw);
    this.weights = raw.map((weight) => weight / total);
  }

  isLikely(holds: (hypothesis: H) => boolean): boolean {
    return sum(this.weights.filter((_, index) => holds(this.hypotheses[index] as H))) > 0.5;
  }

  /** The question whose answer is hardest to foresee. */
  mostTelling<Q>(questions: Q[], answerOf: (question: Q, hypothesis: H) => unknown): Q {
    const entropies = questions.map((question) => {
      const chances = new Map<unknown, number>();
      for (const [index, hypothesis] of this.hypotheses.entries()) {
        const answer = answerOf(question, hypothesis);
        chances.set(answer, (chances.get(answer) ?? 0) + Number(this.weights[index]));
      }
      return -sum([...chances.values()].map((chance) => chance && chance * Math.log(chance)));
    });
    return questions[entropies.indexOf(Math.max(...entropies))] as Q;
  }
}
