/** `run` holds the witnesses of the drill that is running, and what its clients were told. Drills never overlap. */
export const current = { run: undefined };
