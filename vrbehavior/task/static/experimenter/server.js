// What the experimenter's page asks of the server.

/**
 * @typedef {object} Progress
 * @property {string[]} setups
 * @property {string | null} group
 * @property {number} n_trials
 * @property {number} n_stored
 * @property {number | null} accuracy Of the answered trials, without practice.
 * @property {{display: string, frame_rate_hz: number | null} | null} last The last trial's values.
 * @property {string | null} phase What the participant's page shows, or null if none is open.
 * @property {boolean} finished
 * @property {boolean} invited
 * @property {{trial: number, reason: string}[]} voided
 * @property {string[]} notes
 * @property {{word: string, text: string} | null} verdict
 */

/**
 * @typedef {object} Participant
 * @property {string} participant
 * @property {string} trouble Why the session cannot be saved or opened, or empty.
 * @property {Progress | null} progress Null if the session's files cannot be read.
 */

/**
 * @typedef {object} Overview
 * @property {string} folder
 * @property {string} fault What an edit has broken in the plan's files, or empty.
 * @property {string[]} headset_addresses
 * @property {Participant[]} participants
 */

const PATIENCE_MS = 30_000;

/**
 * Return the server's reply, or throw its refusal.
 * @param {string} path
 * @param {object} [post]
 */
async function ask(path, post) {
  const response = await fetch(path, {
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(post && {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(post),
    }),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

/** @returns {Promise<Overview>} */
export function overview() {
  return ask("/api/overview");
}

/**
 * Offer a participant to the waiting headsets, or take that back.
 * @param {string} participant
 * @param {boolean} invited
 */
export function invite(participant, invited) {
  return ask("/api/invite", { participant, invited });
}

/**
 * Send the items in a file that a participant's page downloaded, and say what became of them.
 * @param {File} file
 */
export async function rescue(file) {
  const saved = await new Response(file).json().catch(() => null);
  if (!Array.isArray(saved?.items)) return "This is not a file that the task downloaded.";
  const counts = { stored: 0, repeat: 0, set_aside: 0 };
  const refusals = [];
  for (const item of saved.items) {
    try {
      /** @type {{outcome: keyof typeof counts}} */
      const { outcome } = await ask("/api/rescue", { participant: saved.participant, item });
      if (item.kind === "trial") counts[outcome] += 1;
    } catch (error) {
      refusals.push(error instanceof Error ? error.message : "");
    }
  }
  return [
    `Trials added to the log: ${counts.stored}.`,
    counts.repeat && `Already saved: ${counts.repeat}.`,
    counts.set_aside && `Kept out, since another page has gone on: ${counts.set_aside}.`,
    refusals.length && `Not saved: ${refusals.length}. ${refusals[0]}`,
  ]
    .filter(Boolean)
    .join(" ");
}
