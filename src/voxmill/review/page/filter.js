// The filter, and dropping all that it matches.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { isComposing } from "./keys.js";
import { complain, dismiss, settled } from "./saving.js";
import { clips } from "./wording.js";

const PAUSE_MS = 200;

export class Filter {
  #listing;
  #timer;
  #searching;
  #hasComplained = false;

  constructor(listing) {
    this.#listing = listing;
    const field = byId("filter");
    field.oninput = () => {
      clearTimeout(this.#timer);
      // Half a term is often no term, so only Enter complains.
      this.#timer = setTimeout(() => this.#search().catch(hint), PAUSE_MS);
    };
    field.onkeydown = (event) => {
      if (isComposing(event) || !["Enter", "Escape", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") field.value = "";
      byId("clips").focus();
      if (this.#hasComplained) dismiss();
      this.#hasComplained = false;
      this.#search().catch((error) => {
        this.#hasComplained = true;
        complain(error.message);
      });
    };
  }

  /** Resolves to the query and its count if the user agrees. */
  async confirmDrop() {
    await Promise.all([this.#searching, settled()]);
    const { query } = this.#listing;
    const { count } = await api.find(query, 0, 0);
    if (!count) throw new Error("No clip matches the filter.");
    const dialog = byId("confirm");
    const which = query.trim() ? `matching “${query}”` : "of the corpus, with no filter";
    byId("question").textContent = `Drop ${count > 1 ? "all " : ""}${clips(count)} ${which}?`;
    dialog.returnValue = "";
    dialog.onclick = ({ target }) => target.matches("button") && dialog.close(target.value);
    dialog.showModal();
    await new Promise((closed) => (dialog.onclose = closed));
    return dialog.returnValue ? { query, count } : undefined;
  }

  #search() {
    clearTimeout(this.#timer);
    return (this.#searching = this.#listing.search(byId("filter").value));
  }
}

function hint(error) {
  byId("count").textContent = error.message;
}
