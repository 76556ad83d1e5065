// The experimenter's page: it asks the server for an overview once a second, and shows it.

import { find, write } from "./elements.js";
import { newRows, showRows } from "./rows.js";
import { overview, rescue } from "./server.js";

const EVERY_MS = 1000;
const NO_SERVER =
  "The server does not answer. Start vrbehavior run again, with the same options. Leave the " +
  "participants' pages open: they keep their trials, and send them when it is back.";

/** @type {Map<string, HTMLElement>} */
const shown = new Map();

/** @param {import("./server.js").Participant[]} participants */
function showTable(participants) {
  const names = participants.map(({ participant }) => participant);
  if (JSON.stringify(names) !== JSON.stringify([...shown.keys()])) {
    for (const rows of shown.values()) rows.remove();
    shown.clear();
    for (const name of names) shown.set(name, newRows(name));
    find(document, "table", HTMLElement).append(...shown.values());
  }
  for (const participant of participants) {
    const rows = shown.get(participant.participant);
    if (rows) showRows(rows, participant);
  }
}

/** @param {import("./server.js").Overview} lab */
function show({ folder, fault, headset_addresses, participants }) {
  const [address = "", ...others] = headset_addresses;
  const finished = participants.filter(({ progress }) => progress?.finished);
  write(document, "#folder", folder);
  write(document, "#count", `${finished.length} of ${participants.length} finished`);
  write(document, "#alert", fault && `No new session can begin until this is corrected.\n${fault}`);
  write(document, "#address", address);
  const more = others.length ? `If it does not load, try ${others.join(" or ")}` : "";
  write(document, "#other-addresses", more);
  find(document, "#headset", HTMLElement).hidden = !address;
  showTable(participants);
}

async function follow() {
  await overview().then(show, () => write(document, "#alert", NO_SERVER));
  setTimeout(follow, EVERY_MS);
}

const picker = find(document, "#rescue", HTMLInputElement);
picker.addEventListener("change", async () => {
  const file = picker.files?.[0];
  if (file) write(document, "#rescued", await rescue(file));
  picker.value = "";
});
write(document, "#cable", `localhost:${location.port}/headset`);
write(document, "#adb", `adb reverse tcp:${location.port} tcp:${location.port}`);
follow();
