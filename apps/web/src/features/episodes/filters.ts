import { EPISODE_ORDERS, OUTCOMES } from "@trainwright/core";
import { createSerializer, type inferParserType, parseAsInteger, parseAsString, parseAsStringLiteral } from "nuqs";
import { SCOPE } from "../run/scope.ts";

export const FILTERS = {
  q: parseAsString.withDefault(""),
  outcome: parseAsStringLiteral(OUTCOMES),
  model: parseAsString,
  failure: parseAsString,
  order: parseAsStringLiteral(EPISODE_ORDERS).withDefault("oldest"),
  page: parseAsInteger.withDefault(1),
};

const serialize = createSerializer({ ...SCOPE, ...FILTERS });

export function episodesHref(runId: string, filters: Partial<inferParserType<typeof SCOPE & typeof FILTERS>>): string {
  return serialize(`/runs/${runId}?tab=episodes`, filters);
}
