"use strict";
// The server holds the participant's place; this page only shows it.
const $ = (selector) => document.querySelector(selector);
const videos = [...document.querySelectorAll("video")];
const sides = ["left", "right"];
const STILL_MS = 500; // before each video
const SETTLE_MS = 700; // before a new screen's button works, so that a double click cannot pass two screens
const PAUSED_MS = 1000; // between tries while the server is away
const PROXY_FAILURES = [502, 503, 504];
const LOST = "The connection is lost. Please keep this page open; it will go on by itself.";
let state;

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Every screen and round starts at its heading, so that neither scrolling nor focus carries over from the last.
function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  $(`#${id} h1`).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function showAndSettle(id) {
  $(`#${id} button`).disabled = true;
  show(id);
  await wait(SETTLE_MS);
  $(`#${id} button`).disabled = false;
}

function enable(on) {
  for (const button of document.querySelectorAll("#trial button")) button.disabled = !on;
}

function tell(problem, canRetry = false) {
  $("#problem").hidden = !problem;
  $("#problem span").textContent = problem;
  $("#retry").hidden = !canRetry;
}

// Keeps trying until the server answers. Every request is safe to repeat, and says whom this tab is showing.
async function request(path, sent) {
  const options = sent && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(sent) };
  const address = state?.participant ? `${path}?participant=${state.participant}` : path;
  for (;;) {
    const response = await fetch(address, options).catch(() => null);
    const content = response && !PROXY_FAILURES.includes(response.status) && (await response.blob().catch(() => null));
    if (content) {
      if ($("#problem span").textContent === LOST) tell(""); // another request's problem stays
      if (!response.ok) throw new Error(await content.text(), { cause: response.status });
      return content;
    }
    tell(LOST);
    await wait(PAUSED_MS);
  }
}

// The viewings of the current round outlast a reload. Where the browser stores nothing, this page remembers them.
let remembered = null;
function viewings(changes = {}) {
  const round = `${state.participant} ${state.trial}`;
  try {
    remembered = JSON.parse(localStorage.getItem("viewings")) ?? remembered;
  } catch {}
  remembered = { round, plays: 0, firstEnded: null, ...(remembered?.round === round && remembered), ...changes };
  try {
    localStorage.setItem("viewings", JSON.stringify(remembered));
  } catch {}
  return remembered;
}

async function go(path, sent) {
  enable(false);
  state = JSON.parse(await (await request(path, sent)).text());
  if (!state.participant) return showAndSettle("consent");
  if (state.trial === 0) return showAndSettle("instructions");
  if (state.trial !== null) return begin();
  $("#code").textContent = state.participant;
  return showAndSettle(state.commented ? "done" : "comment");
}

// All videos are in memory before any plays, so that the network cannot make one stutter.
async function begin() {
  $("#count").textContent = state.trial ? `Round ${state.trial} of ${state.trials}` : "Practice";
  state.choices?.forEach((choice, index) => ($(`#${sides[index]}`).textContent = choice));
  show("trial");
  const contents = await Promise.all(videos.map((_, index) => request(`video/${state.trial}/${sides[index]}`)));
  videos.forEach((video, index) => {
    URL.revokeObjectURL(video.src);
    video.src = URL.createObjectURL(contents[index]);
  });
  await play();
}

async function play() {
  show("trial");
  enable(false);
  for (const video of videos) video.currentTime = 0;
  for (const video of videos) {
    video.classList.add("playing");
    await wait(STILL_MS);
    while (document.hidden) await wait(STILL_MS);
    if (video === videos[0]) viewings({ plays: viewings().plays + 1 });
    await playThrough(video).finally(() => video.classList.remove("playing"));
  }
  viewings({ firstEnded: viewings().firstEnded ?? Date.now() });
  enable(true);
}

function playThrough(video) {
  const damaged = new Error("A video is damaged, or this browser cannot play it. Please tell the researcher.");
  return new Promise((resolve, reject) => {
    video.onended = resolve;
    video.onerror = () => reject(damaged);
    video.play().catch(() => reject(video.error ? damaged : new Error("The browser did not start the video.")));
  });
}

function answer(side) {
  const { plays, firstEnded } = viewings();
  const seconds = Math.max(Date.now() - (firstEnded ?? Date.now()), 0) / 1000;
  return go("answer", { trial: state.trial, side, seconds, plays: Math.max(plays, 1) });
}

// One thing happens at a time, so that a double click counts once.
let busy = false;
async function run(action) {
  if (busy) return;
  busy = true;
  tell("");
  await action().catch((error) => tell(error.message, ![403, 409].includes(error.cause)));
  busy = false;
}

const actions = {
  agree: () => go("join", { consent: true, edition: document.body.dataset.edition }),
  begin,
  replay: play,
  left: () => answer("left"),
  right: () => answer("right"),
  finish: () => go("comment", { text: $("textarea").value }).then(() => ($("textarea").value = "")),
  next: () => go("leave", {}),
  retry: () => go("state"),
};
for (const [id, action] of Object.entries(actions)) $(`#${id}`).onclick = () => run(action);
for (const video of videos) video.oncontextmenu = () => false;

// A key that is held down answers nothing, and Alt with an arrow stays the browser's.
document.onkeydown = (event) => {
  const side = { ArrowLeft: "left", ArrowRight: "right" }[event.key];
  if (!side || $("#trial").hidden || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) $(`#${side}`).click();
};
history.scrollRestoration = "manual";
run(actions.retry);
