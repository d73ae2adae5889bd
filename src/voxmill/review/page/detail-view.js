// Draws the chosen clip's labels and faults.

import { faultBadge, whisperBadge } from "./badges.js";
import { byId, element } from "./dom.js";
import { LABELS } from "./slot.js";
import { faultTone, time, verdict } from "./wording.js";

function reason(fault) {
  return element("li", { className: faultTone(fault) }, faultBadge(fault), " ", fault.message);
}

export function drawDetail(slot) {
  const detail = byId("detail");
  detail.hidden = !slot;
  if (!slot) return;
  const row = slot.shown;
  const [tone, word] = verdict(row);
  detail.className = `panel ${tone}`;
  byId("name").textContent = row.id || "(no id)";
  byId("verdict").textContent = word;
  byId("drop").textContent = row.is_dropped ? "Restore" : "Drop";
  const length = `${(row.end - row.start).toFixed(2)} s`;
  const bounds = `${time(row.start)} to ${time(row.end)} · ${length}`;
  byId("bounds").textContent = row.has_audio ? bounds : "";
  for (const id of ["split", "merge"]) byId(id).disabled = row.is_timed;
  for (const name of LABELS) {
    byId(name).readOnly = row.is_timed;
    // Setting the same value again would still end an input method's composition.
    if (byId(name).value !== row[name]) byId(name).value = row[name];
  }
  byId("author").replaceChildren(row.is_transcribed ? whisperBadge() : "");
  byId("faults").replaceChildren(...row.faults.map(reason));
  byId("confirm-voice").hidden = !row.is_voice_doubted || row.is_dropped || row.is_timed;
  byId("confirm-voice").textContent = `Keep it: only “${row.speaker}” speaks`;
}
