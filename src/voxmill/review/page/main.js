// Puts the page together, and says what each action does.

import { drawDetail } from "./detail-view.js";
import { byId, leave } from "./dom.js";
import { Edits } from "./edits.js";
import { Fields } from "./fields.js";
import { Filter } from "./filter.js";
import { bindKeys } from "./keys.js";
import { drawList } from "./list-view.js";
import { Listing } from "./listing.js";
import { Place } from "./place.js";
import { dismiss, isSaving, showError, whenIdle } from "./saving.js";
import { Song } from "./song.js";
import { Speakers } from "./speakers.js";
import { Stage } from "./stage.js";
import { drawUnplaced } from "./unplaced-view.js";

const STEP_SECONDS = 0.02;
const CURSOR_SECONDS = 0.05;
const MEASURING_MS = 300;

const listing = new Listing(draw);
const edits = new Edits(listing);
const fields = new Fields(listing, edits);
const filter = new Filter(listing);
const place = new Place(listing);
const stage = new Stage((side, seconds) => {
  edits.shift(listing.current, side, seconds);
  edits.settle();
});
const song = new Song(listing, edits, stage);
const speakers = new Speakers(listing, edits, filter);

let measuring;

function draw() {
  const { slots, current } = listing;
  drawList(listing, (slot) => listing.select(slot));
  filter.draw();
  place.remember();
  fields.follow(current);
  drawDetail(current);
  song.show(current);
  stage.show(current, slots[slots.indexOf(current) + 1]);
  if (!measuring && slots.some((slot) => slot.row.is_measuring)) {
    measuring = setTimeout(() => ((measuring = undefined), refresh()), MEASURING_MS);
  }
}

function refresh() {
  return whenIdle(() => listing.refresh());
}

const onClip = (act) => (scale) => listing.current && act(listing.current, scale);
const TIMED = "Its labels are timed, so its span, text, speaker and language are fixed.";
const onLabels = (act) =>
  onClip((slot, scale) => {
    if (slot.row.is_timed) throw new Error(TIMED);
    return act(slot, scale);
  });
/** Focuses a field, even a read-only one, because the user is about to type. */
const edit = (name) =>
  onClip((slot) => {
    fields.edit(name);
    if (slot.row.is_timed) throw new Error(TIMED);
  });
const onSound = (act) => onLabels((slot, scale) => stage.sound && act(slot, scale));

/** Delays an action until the next page is shown, since its key is meant for that page's clip. */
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
    throw new Error("To split, first put the cursor inside the clip: click the waveform, or pause.");
  }
  fields.beginSplit(stage.cursor, (stage.cursor - start) / (end - start));
}

async function dropAll(dropped) {
  const agreed = await filter.confirmAll(dropped);
  if (agreed) edits.dropAll(agreed);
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
  speakers: () => speakers.toggle(),
  clearFilter: () => filter.set(""),
  play: () => stage.toggle(),
  playAround: () => stage.play(),
  autoplay: () => byId("autoplay").click(),
  back: (scale) => stage.seek(stage.cursor - scale * CURSOR_SECONDS),
  forward: (scale) => stage.seek(stage.cursor + scale * CURSOR_SECONDS),
  zoomIn: () => stage.zoom(2),
  zoomOut: () => stage.zoom(0.5),
  text: edit("text"),
  speaker: edit("speaker"),
  language: edit("language"),
  split: onSound(split),
  merge: onArrival(onLabels((slot) => edits.merge(slot))),
  confirmVoice: onLabels((slot) => edits.confirmVoice(slot)),
  drop: onArrival(onClip((slot) => edits.toggleDropped(slot))),
  undo: onArrival(() => edits.undoOrRedo("undo")), // It must not overtake a drop that is waiting.
  redo: onArrival(() => edits.undoOrRedo("redo")),
  dropAll: () => dropAll(true),
  restoreAll: () => dropAll(false),
  dismiss,
};

async function run(action, scale = 1) {
  if (!(action in BOUNDARY_ACTIONS)) edits.settle();
  try {
    await (song.actionFor(action) ?? ACTIONS[action])?.(scale);
  } catch (error) {
    showError(error.message);
  }
}

bindKeys(run);
for (const event of ["keyup", "blur"]) window.addEventListener(event, () => edits.settle());
window.addEventListener("focus", refresh);
for (const button of document.querySelectorAll("[data-action]")) {
  button.onclick = ({ shiftKey }) => {
    leave(); // Or Space would press the button again.
    run(button.dataset.action, shiftKey ? 10 : 1).then(() => edits.settle());
  };
}
byId("failure").onclick = dismiss;
window.addEventListener("beforeunload", (event) => {
  if (isSaving() || listing.hasUnsaved) event.preventDefault();
});
byId("clips").focus();
place.restore(speakers.restore()).catch((error) => showError(error.message));
drawUnplaced().catch((error) => showError(error.message));
