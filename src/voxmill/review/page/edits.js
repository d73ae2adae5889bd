// Turns what the user does into the changes that the server saves.

import * as api from "./api.js";
import { confirm } from "./confirm.js";
import { save, showError } from "./saving.js";
import { LABELS } from "./slot.js";
import { drawUnplaced } from "./unplaced-view.js";
import { clips } from "./wording.js";

const SHORTEST = 0.05;
/** For each change that the server may question: the dialog's title, and the button that agrees. */
const QUESTIONS = {
  merge: ["Merge clips that differ?", "Merge them"],
  move: ["Move into another voice?", "Move it"],
  namespeaker: ["Merge these speakers?", "Merge them"],
};

export class Edits {
  #listing;
  /** The slot whose boundary a held key is moving. */
  #moving;
  /** Is called after each change that was saved. */
  onSaved;

  constructor(listing) {
    this.#listing = listing;
  }

  /** Saves typed labels, and resolves to success. Unsaved words stay in the draft. */
  async relabel(slot) {
    const names = LABELS.filter((name) => name in slot.draft);
    if (!names.length) return true;
    const labels = Object.fromEntries(names.map((name) => [name, slot.draft[name]]));
    const request = () => (slot.requireUnchanged(names), { do: "relabel", ...labels });
    const isSaved = await this.send(`the ${names.join(" and ")}`, slot, request, labels);
    if (isSaved) slot.acknowledge(names);
    else slot.refuse(names);
    this.#listing.onChange();
    return isSaved;
  }

  /** Shows a moved boundary. `settle` saves it, so that holding a key makes one change. */
  shift(slot, side, seconds) {
    const { start, end } = slot.shown;
    const bounded =
      side === "start" ? Math.min(seconds, end - SHORTEST) : Math.max(seconds, start + SHORTEST);
    slot.draft[side] = Math.max(Math.round(bounded * 1000) / 1000, 0);
    this.#moving = slot;
    this.#listing.onChange();
  }

  async settle() {
    const slot = this.#moving;
    this.#moving = undefined;
    if (!slot) return;
    const { start, end } = slot.draft;
    const request = () => ({ do: "move", start: start ?? slot.row.start, end: end ?? slot.row.end });
    if (await this.send("the boundary", slot, request, { start, end })) return;
    slot.forget({ start, end });
    this.#listing.onChange();
  }

  split(slot, at, textAt) {
    // The caret was placed in the typed text, and would cut any other at the wrong word.
    const request = () => (slot.requireSaved("text"), { do: "split", at, text_at: textAt });
    this.send("the split", slot, request);
  }

  merge(slot) {
    this.send("the merge", slot, () => ({ do: "merge" }));
  }

  /** Says that only its speaker speaks in a clip, by giving that speaker again. */
  confirmVoice(slot) {
    this.send("the speaker", slot, () => ({ do: "relabel", speaker: slot.row.speaker }));
  }

  toggleDropped(slot) {
    const what = slot.row.is_dropped ? "the return" : "the drop";
    this.send(what, slot, () => ({ do: "drop", dropped: !slot.row.is_dropped }));
  }

  dropAll({ query, count, dropped }) {
    const what = `the ${dropped ? "drop" : "return"} of ${clips(count)}`;
    this.send(what, undefined, () => ({ do: "dropall", query, count, dropped }));
  }

  /** Undoes or redoes a change. `direction` is "undo" or "redo". */
  async undoOrRedo(direction) {
    if (await this.send(`the ${direction}`, undefined, () => ({ do: direction }))) {
      await drawUnplaced();
    }
  }

  /** Queues a change. `request` runs in its turn, since an earlier change may alter the row. */
  send(what, slot, request, drafted = {}) {
    return save(slot ? `${what} of ${slot.row.id}` : what, async () => {
      const asked = { ...request(), key: slot?.row.key, seen: slot?.row.revision };
      const { rows, name } = await change(asked).catch(async (error) => {
        await this.#listing.refresh(); // So that a second try is of the clip as it now is.
        throw error;
      });
      if (slot) slot.row = rows.find((row) => row.key === slot.row.key) ?? slot.row;
      // It is saved by now, so a failure to redraw is not a failure to save.
      const showLater = (error) => setTimeout(showError, 0, error.message);
      await this.#listing.absorb(rows, slot).catch(showLater);
      slot?.forget(drafted);
      this.#listing.onChange();
      this.onSaved?.();
      return name;
    });
  }
}

/** Sends a change, and asks the user if the server wants it confirmed. */
async function change(asked) {
  try {
    return await api.change(asked);
  } catch (error) {
    if (!(error instanceof api.Question)) throw error;
    const [question, agreement] = QUESTIONS[asked.do];
    const agrees = await confirm(question, `${error.message} One undo takes this back.`, agreement);
    return agrees ? change({ ...asked, agreed: error.message }) : { rows: [], name: "" };
  }
}
