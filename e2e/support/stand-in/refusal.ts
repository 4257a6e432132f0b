/** A request that the runtime turns down, with the code that the worker acts on. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

/** As a refusal, a gap in the stand-in pauses the run with its cause, where a 500 would only be retried. */
export function replyTo(error: unknown) {
  const { status, code, message } =
    error instanceof Refusal ? error : new Refusal("stand_in", `The stand-in runtime failed. ${error}`);
  return { status, body: { error: { code, message } } };
}
