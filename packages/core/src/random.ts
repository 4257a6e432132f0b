import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";

export const MAX_SEED = 2 ** 31 - 1;

/** A seed that depends on all its parts (FNV-1a), so that each use of randomness has its own stream. */
export function deriveSeed(...parts: (string | number)[]): number {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(JSON.stringify(parts))) hash = Math.imul(hash ^ byte, 0x01000193);
  return hash >>> 1;
}

export class Random {
  private readonly generator;

  constructor(...seedParts: (string | number)[]) {
    this.generator = xoroshiro128plus(deriveSeed(...seedParts));
    // The first outputs after seeding are poorly mixed.
    this.generator.unsafeJump?.();
  }

  integer(min: number, max: number): number {
    return unsafeUniformIntDistribution(min, max, this.generator);
  }

  chance(probability: number): boolean {
    return this.integer(0, MAX_SEED) < probability * (MAX_SEED + 1);
  }

  pick<T>(options: readonly T[]): T {
    if (options.length === 0) throw new RangeError("There is nothing to pick from");
    return options[this.integer(0, options.length - 1)] as T;
  }

  /** `count` different options, in random order. */
  sample<T>(options: readonly T[], count: number): T[] {
    const left = [...options];
    return Array.from({ length: count }).flatMap(() => left.splice(this.integer(0, left.length - 1), 1));
  }

  /** Picks in proportion to whole-number weights. */
  weighted<T>(options: readonly (readonly [weight: number, value: T])[]): T {
    return this.pick(options.flatMap(([weight, value]) => Array<T>(weight).fill(value)));
  }
}
