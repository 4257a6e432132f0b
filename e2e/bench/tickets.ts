/** Generated support tickets in four equally common kinds, so a reply in the right format alone scores 0.25. */
import { Random } from "@trainwright/core";

const PROBLEMS = {
  payment: [
    "I was charged twice for the THING",
    "I want a refund for the THING",
    "the invoice for my THING is wrong",
    "my card was declined for the THING",
    "the THING cost more than advertised",
    "why is there tax on my THING",
  ],
  delivery: [
    "my THING never arrived",
    "the courier lost my THING",
    "the THING went to the wrong address",
    "when will the THING be delivered",
    "my THING is stuck at customs",
    "the box with my THING came crushed",
  ],
  device: [
    "my THING keeps crashing",
    "the THING will not turn on",
    "the THING shows an error code",
    "the update broke my THING",
    "my THING cannot connect to wifi",
    "the THING freezes every hour",
  ],
  login: [
    "I forgot my password and cannot see my THING",
    "change the email on my THING profile",
    "delete my profile and my THING history",
    "I am locked out since registering the THING",
    "my username on the THING is misspelled",
    "someone else signed in as me on the THING",
  ],
};
const THINGS = "laptop printer camera router tablet speaker monitor phone watch console scanner projector".split(" ");
const OPENINGS = ["", "Hi, ", "Hello, ", "Urgent: ", "Sorry, ", "Help: "];

export function ticketsCsv(perLabel: number): string {
  const random = new Random("tickets");
  const rows = Object.entries(PROBLEMS).flatMap(([label, problems]) => {
    const all = OPENINGS.flatMap((opening) =>
      problems.flatMap((problem) => THINGS.map((thing) => opening + problem.replace("THING", thing))),
    );
    return random.sample(all, perLabel).map((text) => `"${text}",${label}`);
  });
  return ["input,label", ...rows, ""].join("\n");
}
