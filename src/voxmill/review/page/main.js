// Puts the page together, and says what each action does.

import { drawDetail } from "./detail-view.js";
import { byId } from "./dom.js";
import { Edits } from "./edits.js";
import { Fields } from "./fields.js";
import { Filter } from "./filter.js";
import { bindKeys } from "./keys.js";
import { drawList } from "./list-view.js";
import { Listing } from "./listing.js";
import { complain, dismiss, isSaving, settled } from "./saving.js";
import { Stage } from "./stage.js";

const STEP_SECONDS = 0.02;
const CURSOR_SECONDS = 0.05;

const listing = new Listing(draw);
const edits = new Edits(listing);
const fields = new Fields(listing, edits);
const filter = new Filter(listing);
const stage = new Stage((side, seconds) => {
  edits.shift(listing.current, side, seconds);
  edits.settle();
});

function draw() {
  const { slots, current } = listing;
  drawList(listing, (slot) => listing.select(slot));
  fields.follow(current);
  drawDetail(current);
  stage.show(current, slots[slots.indexOf(current) + 1]);
}

const onClip = (act) => (scale) => listing.current && act(listing.current, scale);
const onLabels = (act) =>
  onClip((slot, scale) => {
    if (slot.row.is_timed) throw new Error("Its labels are timed, so it can only be dropped here.");
    return act(slot, scale);
  });
const onSound = (act) => onLabels((slot, scale) => stage.sound && act(slot, scale));

/** A key that follows a filter or a turn of the page means the clip that is about to be shown. */
const onArrival = (act) => () => listing.arrival().then(act);

const nudge = (side, direction) =>
  onSound((slot, scale) => {
    const seconds = slot.shown[side] + direction * scale * STEP_SECONDS;
    const isHeard = slot.shown[side] <= stage.sound.end + STEP_SECONDS; // Not so in a very long clip.
    edits.shift(slot, side, isHeard ? stage.within(seconds) : seconds);
    stage.seek(slot.shown[side]);
  });

function split(slot) {
  const { start, end } = slot.shown;
  stage.seek(stage.cursor);
  if (stage.cursor <= start || stage.cursor >= end) {
    throw new Error("To split, first put the cursor inside the clip: pause there, or use ← and →.");
  }
  fields.beginSplit(stage.cursor, (stage.cursor - start) / (end - start));
}

const BOUNDARY_ACTIONS = {
  startEarlier: nudge("start", -1),
  startLater: nudge("start", 1),
  endEarlier: nudge("end", -1),
  endLater: nudge("end", 1),
  startHere: onSound((slot) => edits.shift(slot, "start", stage.cursor)),
  endHere: onSound((slot) => edits.shift(slot, "end", stage.cursor)),
};

const ACTIONS = {
  ...BOUNDARY_ACTIONS,
  previous: () => listing.step(-1),
  next: () => listing.step(1),
  previousPage: () => listing.previousPage(),
  nextPage: () => listing.nextPage(),
  first: () => listing.search(listing.query),
  last: () => listing.lastPage(),
  filter: () => (byId("filter").focus(), byId("filter").select()),
  play: () => stage.toggle(),
  playAround: () => stage.play(),
  autoplay: () => byId("autoplay").click(),
  back: (scale) => stage.seek(stage.cursor - scale * CURSOR_SECONDS),
  forward: (scale) => stage.seek(stage.cursor + scale * CURSOR_SECONDS),
  zoomIn: () => stage.zoom(2),
  zoomOut: () => stage.zoom(0.5),
  text: onLabels(() => fields.edit("text")),
  speaker: onLabels(() => fields.edit("speaker")),
  language: onLabels(() => fields.edit("language")),
  split: onSound(split),
  merge: onArrival(onLabels((slot) => edits.merge(slot))),
  drop: onArrival(onClip((slot) => edits.toggleDropped(slot))),
  undo: onArrival(() => edits.undo()), // It must not overtake a drop that is waiting.
  dismiss,
  async dropAll() {
    const agreed = await filter.confirmDrop();
    if (agreed) edits.dropAll(agreed.query, agreed.count);
  },
};

async function run(action, scale = 1) {
  if (!(action in BOUNDARY_ACTIONS)) edits.settle();
  try {
    await ACTIONS[action](scale);
  } catch (error) {
    complain(error.message);
  }
}

bindKeys(run);
for (const event of ["keyup", "blur"]) window.addEventListener(event, () => edits.settle());
window.addEventListener("focus", () => settled().then(() => listing.refresh()));
for (const button of document.querySelectorAll("[data-action]")) {
  button.onclick = () => {
    byId("clips").focus({ preventScroll: true }); // Or Space would press the button again.
    run(button.dataset.action);
  };
}
byId("failure").onclick = dismiss;
window.addEventListener("beforeunload", (event) => {
  if (isSaving() || listing.hasUnsaved) event.preventDefault();
});
byId("clips").focus();
run("first");
