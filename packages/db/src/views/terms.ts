import { TERMS } from "@trainwright/core";
import { Prisma } from "../generated/client.ts";

/** A column for each term of the reward, from the rows `e`. */
export const termsBy = (aggregate: "avg" | "sum"): Prisma.Sql =>
  Prisma.raw(TERMS.map((term) => `${aggregate}(e.${term}) AS ${term}`).join(", "));
